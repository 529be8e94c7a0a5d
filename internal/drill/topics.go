package drill

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/decode"
	"github.com/topicguard/topicguard/internal/phrase"
	"github.com/topicguard/topicguard/internal/replay"
)

// Select narrows a contract to the topics to drill: the named ones, or else every
// state topic. Without a contract, any topic can be named.
func Select(c *contract.Contract, names []string) (*contract.Contract, error) {
	out := contract.Contract{}
	if c != nil {
		out = *c
	}
	out.Topics = slices.DeleteFunc(slices.Clone(out.Topics), func(t *contract.Topic) bool { return len(names) > 0 || t.State == nil })
	for _, name := range names {
		picked := []*contract.Topic{{Name: name}}
		if c != nil {
			picked = slices.DeleteFunc(slices.Clone(c.Topics), func(t *contract.Topic) bool { return !c.MatchTopic(name, t.Name) })
		}
		// A slip must not pass by drilling a topic without its source.
		if len(picked) == 0 {
			return nil, fmt.Errorf("the contract has no topic %q%s", name, phrase.Suggest(name, c.Declared))
		}
		out.Topics = append(out.Topics, picked...)
	}
	if len(out.Topics) == 0 {
		return nil, errors.New("name a topic, or give one a state section in the contract")
	}
	slices.SortFunc(out.Topics, func(a, b *contract.Topic) int { return strings.Compare(a.Name, b.Name) })
	out.Topics = slices.CompactFunc(out.Topics, func(a, b *contract.Topic) bool { return a.Name == b.Name })
	for i, t := range out.Topics {
		topic, state := *t, contract.DefaultState()
		if t.State != nil {
			*state = *t.State
		} else {
			state.Key.Format, state.Value.Format = "", ""
		}
		topic.State, out.Topics[i] = state, &topic
	}
	return &out, nil
}

const samples = 200

// chooseFormats takes the formats from the flags, the contract, or else the topic's first records. The report names them.
func (r *run) chooseFormats(ctx context.Context) {
	key, value := &r.topic.State.Key.Format, &r.topic.State.Value.Format
	*key, *value = cmp.Or(r.o.KeyFormat, *key), cmp.Or(r.o.ValueFormat, *value)
	if *key == "" || *value == "" {
		keys, values := r.sample(ctx)
		*key, *value = cmp.Or(*key, decode.Guess(keys, true)), cmp.Or(*value, decode.Guess(values, false))
	}
	r.figures.KeyFormat, r.figures.ValueFormat = string(*key), string(*value)
}

func (r *run) sample(ctx context.Context) (keys, values [][]byte) {
	var mu sync.Mutex
	// The replay will meet any error again, and report it. An open transaction need not be waited for twice.
	quick := *r.k
	quick.Timeout /= 10
	_, _ = replay.New(&quick, r.topic.Name).Advance(ctx, func(int32) replay.Sink {
		return replay.Sink{Record: func(record *replay.Record) error {
			mu.Lock()
			defer mu.Unlock()
			if len(record.Key) > 0 && len(keys) < samples {
				keys = append(keys, bytes.Clone(record.Key))
			}
			if len(record.Value) > 0 && string(record.Value) != "null" {
				values = append(values, bytes.Clone(record.Value))
			}
			if len(values) >= samples {
				return io.EOF
			}
			return nil
		}}
	})
	return keys, values
}
