package drill

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/partitioner"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/state/rebuild"
)

const (
	// joinSample is the most keys that are kept to tell a topic's partitioner.
	joinSample = 2000
	// With fewer keys than joinEvidence, it may be chance that no known partitioner fits.
	joinEvidence = 20
)

// Joins judges each join of which several topics were drilled, by their partition counts and by where their keys are.
func Joins(ctx context.Context, k *kafka.Client, c *contract.Contract, result Result, o Options) (findings []finding.Finding) {
	if !o.Rules.Has(rules.GroupJoin) {
		return nil
	}
	rule := rules.Must(rules.GroupJoin)
	for _, g := range c.Groups {
		for _, join := range g.Joins {
			drilled := slices.DeleteFunc(slices.Clone(join.Value), func(name string) bool {
				return !slices.ContainsFunc(result.Drills, func(d outcome.Drill) bool { return d.Topic == name })
			})
			if len(drilled) < 2 {
				continue
			}
			f, differ, err := judgeJoin(ctx, k, g, drilled, o.Rate)
			if err != nil {
				findings = append(findings, rule.Unknown(join.Pos, finding.Finding{Group: g.Name, Owner: g.Owner, Topic: drilled[0]}, kafka.Explain(err)))
			} else if differ {
				findings = append(findings, rule.New(join.Pos, f))
			}
		}
	}
	return rules.Waive(c, findings, time.Now())
}

func judgeJoin(ctx context.Context, k *kafka.Client, g *contract.Group, topics []string, perSecond int) (f finding.Finding, differ bool, err error) {
	counts, names, fitsAll := map[string]string{}, map[string]string{}, map[string]int{}
	for _, topic := range topics {
		keys, partitions, err := sampleKeys(ctx, k, topic, perSecond)
		if err != nil {
			return f, false, err
		}
		counts[topic] = strconv.Itoa(partitions)
		fitting := fittingPartitioners(keys, partitions)
		if fitting == nil && len(keys) >= joinEvidence {
			fitting = []string{"a partitioner of its own"}
		}
		for _, name := range fitting {
			fitsAll[name]++
		}
		if fitting != nil {
			names[topic] = strings.Join(fitting, " or ")
		}
	}
	if f, differ = rules.DifferingJoin(g, topics, rules.CausePartitions, counts); differ {
		return f, true, nil
	}
	f, differ = rules.DifferingJoin(g, topics, rules.CausePartitioners, names)
	return f, differ && !slices.Contains(slices.Collect(maps.Values(fitsAll)), len(names)), nil
}

// A placedKey is a key in the partition that has it.
type placedKey struct {
	key       string
	partition int32
}

// sampleKeys returns some of the live keys, picked by their hashes. It reads the whole log, since any record may delete one.
func sampleKeys(ctx context.Context, k *kafka.Client, topic string, perSecond int) (live map[placedKey]bool, partitions int, err error) {
	var mu sync.Mutex
	live, most := map[placedKey]bool{}, uint64(math.MaxUint64)
	sink := replay.Sink{Record: func(r *replay.Record) error {
		mu.Lock()
		defer mu.Unlock()
		switch at := (placedKey{string(r.Key), r.Partition}); {
		case r.Key == nil, xxh3.Hash(r.Key) > most:
		case r.Value == nil:
			delete(live, at)
		default:
			live[at] = true
		}
		if len(live) > joinSample {
			most /= 2
			maps.DeleteFunc(live, func(at placedKey, _ bool) bool { return xxh3.HashString(at.key) > most })
		}
		return nil
	}}
	log := replay.New(k, topic)
	log.Limiter = rebuild.Limiter(perSecond)
	_, err = log.Advance(ctx, func(int32) replay.Sink { return sink })
	return live, len(log.Ends), err
}

// fittingPartitioners lets a fifth of the keys stray, since the drill itself reports those.
func fittingPartitioners(keys map[placedKey]bool, partitions int) (names []string) {
	for _, p := range partitioner.All {
		fits := 0
		for at := range keys {
			if p.Place([]byte(at.key), partitions) == at.partition {
				fits++
			}
		}
		if 5*fits >= 4*len(keys) {
			names = append(names, p.Name)
		}
	}
	return names
}
