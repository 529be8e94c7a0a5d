package kafka

import (
	"context"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// mostFetched is how far over its limit a lag may be, in offsets, for its records to be counted.
const mostFetched = 10_000

// A backlog is a partition in which offsets lie between a group's commit and the end.
type backlog struct {
	group     *cluster.Group
	topic     string
	partition int32
}

func (b backlog) position() cluster.Position { return b.group.Positions[b.topic][b.partition] }

func (b backlog) update(change func(*cluster.Position)) {
	p := b.position()
	change(&p)
	b.group.Positions[b.topic][b.partition] = p
}

func backlogsOf(g *cluster.Group) (backlogs []backlog, offsets int64) {
	for _, topic := range slices.Sorted(maps.Keys(g.Positions)) {
		for _, id := range slices.Sorted(maps.Keys(g.Positions[topic])) {
			if p := g.Positions[topic][id]; p.Next() < p.End.Value {
				backlogs, offsets = append(backlogs, backlog{g, topic, id}), offsets+p.End.Value-p.Next()
			}
		}
	}
	return backlogs, offsets
}

// lookIntoLag finds what a lag in offsets is made of. A group that is within its limit costs no request.
func (c *Client) lookIntoLag(ctx context.Context, s *cluster.Snapshot, q cluster.Query) {
	var all, overLimit []backlog
	toCount := map[string][]backlog{}
	for _, name := range slices.Sorted(maps.Keys(q.Offsets)) {
		if s.Group(name).Kind == cluster.Share {
			continue // the broker has counted
		}
		backlogs, offsets := backlogsOf(s.Group(name))
		limit, limited := q.MaxLag[name]
		over := limited && offsets > limit
		if over || q.Stable {
			all = append(all, backlogs...)
		}
		if over {
			overLimit = append(overLimit, backlogs...)
		}
		if over && offsets-limit <= mostFetched && limit <= mostFetched {
			toCount[name] = backlogs
		}
	}
	c.readStableEnds(ctx, all)
	c.countRecordless(ctx, toCount, q.MaxLag)
	named := map[*cluster.Group]bool{} // a finding names one transaction
	for _, b := range overLimit {
		if p := b.position(); p.BehindTransaction() && !named[b.group] {
			named[b.group] = true
			b.update(func(p *cluster.Position) {
				p.Transaction = c.OpenTransaction(ctx, b.topic, b.partition, p.Stable.Value)
			})
		}
	}
}

func (c *Client) readStableEnds(ctx context.Context, backlogs []backlog) {
	topics := map[string]bool{}
	for _, b := range backlogs {
		topics[b.topic] = true
	}
	logs, _ := c.Offsets(ctx, slices.Sorted(maps.Keys(topics)), StableEnd) // without it a lag only loses its cause
	for _, b := range backlogs {
		if marks := logs[b.topic]; int(b.partition) < len(marks) {
			b.update(func(p *cluster.Position) { p.Stable = cluster.Known(min(marks[b.partition][0].Offset, p.End.Value)) })
		}
	}
}
