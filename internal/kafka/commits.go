package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// Commits returns the groups' committed offsets, by group, topic and partition.
func (c *Client) Commits(ctx context.Context, groups []string) (map[string]map[string]map[int32]int64, map[string]error) {
	commits := map[string]map[string]map[int32]int64{}
	failed := c.gather(ctx, groups, func(ctx context.Context, batch []string, settle func(string, error)) error {
		req := kmsg.NewPtrOffsetFetchRequest()
		for _, name := range batch {
			g := kmsg.NewOffsetFetchRequestGroup()
			g.Group = name
			req.Groups = append(req.Groups, g)
		}
		for _, shard := range c.askCoordinators(ctx, req) {
			if shard.Err != nil {
				for _, g := range shard.Req.(*kmsg.OffsetFetchRequest).Groups {
					settle(g.Group, shard.Err)
				}
				continue
			}
			for _, g := range shard.Resp.(*kmsg.OffsetFetchResponse).Groups {
				var err error
				commits[g.Group], err = commitsOf(g)
				settle(g.Group, err)
			}
		}
		return nil
	})
	return commits, failed
}

func commitsOf(g kmsg.OffsetFetchResponseGroup) (map[string]map[int32]int64, error) {
	commits, code := map[string]map[int32]int64{}, g.ErrorCode
	for _, t := range g.Topics {
		if t.Topic == "" {
			continue // deleted since
		}
		commits[t.Topic] = map[int32]int64{}
		for _, p := range t.Partitions {
			commits[t.Topic][p.Partition], code = p.Offset, cmp.Or(code, p.ErrorCode)
		}
	}
	if code == kerr.GroupIDNotFound.Code {
		code = 0 // no group, no commits
	}
	return commits, kerr.ErrorForCode(code)
}

// readPositions reads commits before ends, so that no lag is understated. For a
// group without named topics it takes those that the group holds or committed on.
func (c *Client) readPositions(ctx context.Context, s *cluster.Snapshot, wanted map[string][]string) {
	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(name string) bool { return !s.Group(name).Present() })
	isShare := func(name string) bool { return s.Group(name).Kind == cluster.Share }
	committing := slices.DeleteFunc(slices.Clone(groups), isShare)
	s.AskedCommits = len(wanted) > 0
	commits, failed := c.Commits(ctx, committing)
	shares, failedShares := c.readShareOffsets(ctx, slices.DeleteFunc(slices.Clone(groups), func(name string) bool { return !isShare(name) }))
	maps.Copy(failed, failedShares)
	topicsOf, all := map[string][]string{}, map[string]bool{}
	for _, name := range groups {
		topics := slices.Clone(wanted[name])
		if topics == nil {
			topics = slices.Collect(maps.Keys(commits[name]))
			for _, m := range s.Groups[name].Members {
				topics = slices.AppendSeq(topics, maps.Keys(m.Assigned))
			}
		}
		topicsOf[name] = slices.DeleteFunc(topics, func(t string) bool { return !s.Topic(t).Present() })
		for _, t := range topicsOf[name] {
			all[t] = true
		}
	}
	logs, failedLogs := c.Offsets(ctx, slices.Sorted(maps.Keys(all)), LogStart, LogEnd)
	for _, name := range groups {
		g := s.Groups[name]
		if err := failed[name]; err != nil {
			g.WhyNoPositions = "reading the group's offsets: " + Explain(err)
			continue
		}
		g.Positions = map[string]map[int32]cluster.Position{}
		for _, topic := range topicsOf[name] {
			if err := failedLogs[topic]; err != nil {
				g.WhyNoPositions = "reading the end of the log: " + Explain(err)
			}
			g.Positions[topic] = positions(logs[topic], commits[name][topic])
			shares[name].asPositions(topic, g.Positions[topic])
		}
	}
	c.confirmLosses(ctx, s, committing)
}

// confirmLosses reads again the commits that lie below the start of their log. Since the
// first reading a group may have moved on, and Streams then deletes what it has committed.
func (c *Client) confirmLosses(ctx context.Context, s *cluster.Snapshot, groups []string) {
	isLoss := func(p cluster.Position) bool { return p.Committed != cluster.NoCommit && p.Committed < p.Start.Value }
	var suspects []string
	for _, name := range groups {
		for _, positions := range s.Groups[name].Positions {
			if slices.ContainsFunc(slices.Collect(maps.Values(positions)), isLoss) {
				suspects = append(suspects, name)
				break
			}
		}
	}
	commits, _ := c.Commits(ctx, suspects) // without a second reading the first one stands
	for _, name := range suspects {
		for topic, positions := range s.Groups[name].Positions {
			for id, p := range positions {
				if later := commits[name][topic][id]; isLoss(p) && later > p.Committed {
					p.Committed = min(later, p.End.Value)
					positions[id] = p
				}
			}
		}
	}
}

func positions(logs [][]Offset, commits map[int32]int64) map[int32]cluster.Position {
	out := make(map[int32]cluster.Position, len(logs))
	for p, marks := range logs {
		committed, ok := commits[int32(p)]
		if !ok {
			committed = cluster.NoCommit
		}
		out[int32(p)] = cluster.Position{Committed: committed, Start: cluster.Known(marks[0].Offset), End: cluster.Known(marks[1].Offset)}
	}
	return out
}
