package monitor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/phrase"
	"github.com/topicguard/topicguard/internal/replay"
	"github.com/topicguard/topicguard/internal/rules"
	"github.com/topicguard/topicguard/internal/units"
)

type place struct {
	group, topic string
	partition    int32
}

// A standstill is a committed offset that has not moved since a time at which the log had reached end.
type standstill struct {
	committed, end int64
	since          time.Time
	confirmed      bool // a record does wait below end
	interrupted    bool // nobody held the partition for part of the time
}

// stalls remembers only the partitions that lag now, so it does not grow with time.
type stalls map[place]standstill

func (s *stalls) judge(ctx context.Context, k *kafka.Client, c *contract.Contract, snap *cluster.Snapshot, grace time.Duration) []finding.Finding {
	rule, next := rules.Must(rules.GroupStalled), stalls{}
	var findings []finding.Finding
	for _, g := range c.Groups {
		seen := snap.Group(g.Name)
		if g.Expect == contract.Offsets {
			continue
		}
		if seen.Idle() {
			next.keepAbsent(*s, g.Name)
			continue
		}
		for _, topic := range g.Topics {
			f := finding.Finding{Group: g.Name, Topic: topic, Owner: g.Owner}
			gap := whyUnread(seen, snap.Topic(topic), topic)
			for _, partition := range slices.Sorted(maps.Keys(seen.Positions[topic])) {
				at := place{g.Name, topic, partition}
				still, stalled, err := (*s)[at].follow(ctx, k, at, seen, snap.Taken, grace)
				if !still.since.IsZero() {
					next[at] = still
				}
				if err != nil {
					gap = "looking for waiting records: " + kafka.Explain(err)
				} else if stalled {
					f.Partitions = append(f.Partitions, partition)
				}
			}
			if f.Partitions != nil {
				f.Message = fmt.Sprintf("records have waited in %s of %s for over %s with no commit", phrase.Partitions(f.Partitions), topic, units.Duration(grace.Milliseconds()))
				findings = append(findings, rule.New(g.Pos, f))
			} else if gap != "" {
				findings = append(findings, rule.Unknown(g.Pos, f, gap))
			}
		}
	}
	*s = next
	return findings
}

func (s stalls) keepAbsent(before stalls, group string) {
	for at, still := range before {
		if at.group == group {
			still.interrupted = true
			s[at] = still
		}
	}
}

func whyUnread(g *cluster.Group, t *cluster.Topic, topic string) string {
	switch {
	case !g.Exists.Known:
		return g.Exists.Why
	case !g.Readable():
		return fmt.Sprintf("it is a %s group, and only consumer groups can be judged", g.Kind)
	case len(g.Positions[topic]) < t.PartitionCount.Value:
		return g.WhyNoPositions
	}
	return t.Exists.Why
}

// follow returns the standstill after one more reading; the zero one if there is none.
func (s standstill) follow(ctx context.Context, k *kafka.Client, at place, g *cluster.Group, now time.Time, grace time.Duration) (_ standstill, stalled bool, err error) {
	p := g.Positions[at.topic][at.partition]
	from := max(p.Committed, p.Start.Value)
	// The clock runs on while nobody holds the partition, or a consumer that keeps
	// crashing on one record would pass. A restart has a grace of its own, so it gets two.
	held := g.Held(at.topic)[at.partition]
	if s.interrupted = s.interrupted || !held; s.interrupted {
		grace *= 2
	}
	switch {
	case from >= p.End.Value:
		return standstill{}, false, nil
	case s.since.IsZero() || s.committed != p.Committed:
		return standstill{committed: p.Committed, end: p.End.Value, since: now, interrupted: !held}, false, nil
	case now.Sub(s.since) <= grace || !held && !s.confirmed:
		return s, false, nil
	case !s.confirmed:
		if s.confirmed, err = replay.HasRecord(ctx, k, at.topic, at.partition, from, s.end); err == nil && !s.confirmed {
			s.end, s.since = p.End.Value, now
		}
	}
	return s, s.confirmed, err
}
