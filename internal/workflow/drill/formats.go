package drill

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
)

const samples = 200

// chooseFormats takes the formats from the flags, the contract, or else the topic's first records. The report names them.
func (r *run) chooseFormats(ctx context.Context) (err error) {
	state := r.topic.State
	key, value := &state.Key.Format, &state.Value.Format
	undeclared := *value == ""
	keyOpen := state.Defaulted.KeyFormat && r.o.KeyFormat == ""
	valueOpen := state.Defaulted.ValueFormat && r.o.ValueFormat == ""
	envelopeOpen := state.Defaulted.Envelope && r.o.Envelope == "" && !namesEnvelopeField(state)
	*key, *value = cmp.Or(r.o.KeyFormat, *key), cmp.Or(r.o.ValueFormat, *value)

	var keys, values [][]byte
	if keyOpen || valueOpen || envelopeOpen {
		keys, values = r.sample(ctx)
	}
	keyDetected := false
	if keyOpen {
		guessed := r.guess(keys, true)
		keyDetected = undeclared || r.takesKeysAs(guessed, keys)
		if keyDetected {
			*key = guessed
		}
	}
	if valueOpen {
		guessed := r.guess(values, false)
		if undeclared || guessed.NeedsRegistry() {
			*value = guessed
		}
		if r.o.Registry == nil && guessed == contract.Bytes && len(values) > 0 && !slices.ContainsFunc(values, unframed) {
			r.o.progress(r.topic.Name + ": the values look framed for a Schema Registry; set schema.registry.url to read them")
		}
	}
	if r.codecs, err = r.o.Registry.Codecs(r.topic.Name, state); err != nil {
		return err
	}
	envelope := r.o.Envelope
	// A source may hold whole change events, but then its keys are whole too.
	if envelopeOpen && (undeclared || keyDetected || !r.hasSource()) {
		envelope = r.guessEnvelope(values)
	}
	if envelope != "" {
		state.SetEnvelope(envelope)
	}
	if state.Value.Envelope != contract.NoEnvelope && !value.Structured() {
		return mistake.Errorf("an envelope needs values of format json, avro or protobuf")
	}
	r.figures.KeyFormat, r.figures.ValueFormat, r.figures.Envelope = string(*key), string(*value), string(state.Value.Envelope)
	return nil
}

// unframed takes eight bytes for a long.
func unframed(data []byte) bool {
	id, _, ok := framing.Cut(data)
	return !ok || id == (framing.ID{}) || len(data) == 8
}

// guess believes a frame only if the registry can decode it: a small integer starts with a zero too.
func (r *run) guess(joined [][]byte, isKey bool) contract.Format {
	bodies, votes := make([][]byte, len(joined)), map[contract.Format]int{}
	for i, data := range joined {
		_, bodies[i] = framing.Split(data)
		if i < 5 {
			votes[r.o.Registry.Format(data)]++
		}
	}
	for format, n := range votes {
		if format != "" && 2*n > min(len(joined), 5) {
			return format
		}
	}
	return decode.Guess(bodies, isKey)
}

func (r *run) guessEnvelope(samples [][]byte) string {
	values := decode.WholeValues(r.topic.State.Value, r.codecs.Value)
	if others := slices.DeleteFunc(slices.Clone(samples), func(raw []byte) bool { return values.Operation(raw) != "" }); 2*len(others) < len(samples) {
		return string(contract.Debezium)
	}
	return ""
}

func (r *run) sample(ctx context.Context) (keys, values [][]byte) {
	var mu sync.Mutex
	// The replay will meet any error again, and report it. An open transaction need not be waited for twice.
	_, _ = replay.New(r.k.Within(r.k.Timeout/10), r.topic.Name).Advance(ctx, func(int32) replay.Sink {
		return replay.Sink{Record: func(record *replay.Record) error {
			mu.Lock()
			defer mu.Unlock()
			if len(record.Key) > 0 && len(keys) < samples {
				keys = append(keys, bytes.Clone(framing.Join(record.Header(framing.KeyHeader), record.Key)))
			}
			if len(record.Value) > 0 && string(record.Value) != "null" {
				values = append(values, bytes.Clone(framing.Join(record.Header(framing.ValueHeader), record.Value)))
			}
			if len(values) >= samples {
				return io.EOF
			}
			return nil
		}}
	})
	return keys, values
}
