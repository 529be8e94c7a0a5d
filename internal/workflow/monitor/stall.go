package monitor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

type subscription struct{ group, topic string }

// A followed topic has a group's progress by partition.
type followed struct {
	id         string
	partitions map[int32]progress
}

// stalls judges group/stalled. It has one entry for each declared group and topic, so it does not grow with time.
type stalls struct {
	topics map[subscription]followed
	eager  bool
	// running has, for each standstill whose grace is still running, when it began.
	running []time.Time
}

// A stallCheck is one check's pass over the groups.
type stallCheck struct {
	*stalls
	client   *kafka.Client
	snapshot *cluster.Snapshot
	grace    time.Duration
}

func (s *stalls) judge(ctx context.Context, k *kafka.Client, c *contract.Contract, snapshot *cluster.Snapshot, grace time.Duration) (findings []finding.Finding) {
	check, next := stallCheck{s, k, snapshot, grace}, map[subscription]followed{}
	s.running = nil
	for _, g := range c.Groups {
		for _, topic := range g.Topics {
			at := subscription{g.Name, topic}
			now, found := check.topic(ctx, g, topic, s.topics[at])
			next[at], findings = now, append(findings, found...)
		}
	}
	s.topics = next
	return findings
}

// forgetTimes is for after an outage, in which nobody knows what was committed.
func (s *stalls) forgetTimes() {
	s.running = nil
	for _, t := range s.topics {
		for id, p := range t.partitions {
			t.partitions[id] = progress{firstEnd: p.firstEnd}
		}
	}
}

// stuck has the partitions of one topic in which a group does not move, by the reason.
type stuck struct {
	stalled, old, uncommitted, blocked []int32
	gap, oldGap                        string
}

func (c stallCheck) topic(ctx context.Context, g *contract.Group, topic string, before followed) (followed, []finding.Finding) {
	seen, id := c.snapshot.Group(g.Name), c.snapshot.Topic(topic).ID
	// Other rules say so if a group that should join has no members.
	judged := g.Expect == contract.Offsets && !seen.Absent() || !seen.Idle()
	found, positions := stuck{gap: whyUnread(g, seen, c.snapshot.Topic(topic), topic)}, seen.Positions[topic]
	if len(positions) == 0 {
		before.interrupt(seen.Idle())
		return before, c.findings(ctx, g, topic, found, judged)
	}
	now, held := followed{id, map[int32]progress{}}, seen.Held(topic)
	for _, partition := range slices.Sorted(maps.Keys(positions)) {
		r := reading{Position: positions[partition], at: c.snapshot.Taken, held: held[partition] || g.Expect == contract.Offsets, grace: c.grace, eager: c.eager}
		r.hasRecord = func(from, end int64) (bool, error) {
			return replay.HasRecord(ctx, c.client, topic, partition, from, end)
		}
		p := before.progress(id, partition, r.End.Value).follow(r, g.StartsAtEnd)
		now.partitions[partition] = p
		found.add(partition, p, r)
		if judged && (p.fresh.confirmed || p.fresh.err != nil) && !p.fresh.overdue(r.at, r.grace) {
			c.running = append(c.running, p.fresh.since)
		}
	}
	return now, c.findings(ctx, g, topic, found, judged)
}

// progress returns what is remembered of a partition. All records are new in one that appeared since the first check.
func (f followed) progress(topicID string, partition int32, end int64) progress {
	switch {
	case f.partitions == nil:
		return progress{firstEnd: end}
	case f.id != topicID:
		return progress{}
	}
	p := f.partitions[partition]
	p.firstEnd = min(p.firstEnd, end) // the log may have been truncated
	return p
}

func (f followed) interrupt(idle bool) {
	for id, p := range f.partitions {
		p.fresh.interrupted = p.fresh.interrupted || idle
		p.old.interrupted = p.old.interrupted || idle
		f.partitions[id] = p
	}
}

func (s *stuck) add(partition int32, p progress, r reading) {
	switch {
	case p.fresh.stalled(r):
		s.stalled = append(s.stalled, partition)
	case p.fresh.err != nil && p.fresh.overdue(r.at, r.grace):
		s.gap = "looking for waiting records: " + kafka.Explain(p.fresh.err)
	case p.old.stalled(r) && r.Committed == cluster.NoCommit:
		s.uncommitted = append(s.uncommitted, partition)
	case p.old.stalled(r) && p.old.interrupted: // one that only commits seldom does so when it stops
		s.stalled = append(s.stalled, partition)
	case p.old.stalled(r):
		s.old = append(s.old, partition)
	case p.old.err != nil && r.Committed != cluster.NoCommit:
		s.oldGap = "looking for waiting records: " + kafka.Explain(p.old.err)
	case p.blocked(r):
		s.blocked = append(s.blocked, partition)
	}
}

func whyUnread(declared *contract.Group, g *cluster.Group, t *cluster.Topic, topic string) string {
	switch {
	case !g.Exists.Known:
		return g.Exists.Why
	case !g.Readable() && declared.Expect != contract.Offsets:
		return rules.WhyNotJudged(g.Kind)
	case len(g.Positions[topic]) < t.PartitionCount.Value:
		return g.WhyNoPositions
	}
	return t.Exists.Why
}

func (c stallCheck) findings(ctx context.Context, g *contract.Group, topic string, s stuck, judged bool) (findings []finding.Finding) {
	if !judged {
		return nil
	}
	rule, grace := rules.Must(rules.GroupStalled), units.Duration(c.grace.Milliseconds())
	about := finding.Finding{Group: g.Name, Topic: topic, Owner: g.Owner}
	add := func(level finding.Level, cause string, partitions []int32, message string) {
		if partitions != nil {
			f := about
			f.Level, f.Cause, f.Partitions, f.Message = level, cause, partitions, message
			findings = append(findings, rule.New(g.Pos, f))
		}
	}
	waited := func(records string, partitions []int32) string {
		return fmt.Sprintf("%s have waited in %s of %s for over %s with no commit", records, phrase.Partitions(partitions), topic, grace)
	}
	add(finding.Error, "", s.stalled, waited("records", s.stalled))
	add(finding.Warning, rules.CauseOldRecords, s.old, waited("records from before the first check", s.old))
	add(finding.Info, rules.CauseOldRecords, s.uncommitted, waited("records from before the first check", s.uncommitted))
	if s.blocked != nil {
		p := c.snapshot.Group(g.Name).Positions[topic][s.blocked[0]]
		p.Transaction = c.client.OpenTransaction(ctx, topic, s.blocked[0], p.Stable.Value)
		add(finding.Warning, rules.CauseOpenTransaction, s.blocked, "for over "+grace+", "+rules.BehindTransaction(topic, s.blocked[0], p))
	}
	if s.gap != "" && s.stalled == nil {
		findings = append(findings, rule.Unknown(g.Pos, about, s.gap))
	} else if s.oldGap != "" {
		f := rule.Unknown(g.Pos, about, s.oldGap)
		f.Stakes = finding.Warning
		findings = append(findings, f)
	}
	return findings
}
