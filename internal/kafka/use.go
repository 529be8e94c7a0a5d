package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

const (
	// QuietFor is how long a topic must have had no write before it is deleted.
	QuietFor = 24 * time.Hour
	// watchFor is how long its end is watched, for a producer that sends old timestamps.
	watchFor = 2 * time.Second
)

// Use finds out who still reads and writes some topics.
func (c *Client) Use(ctx context.Context, topics []string) map[string]cluster.Use {
	if len(topics) == 0 {
		return nil
	}
	began := time.Now()
	before, failedBefore := c.Offsets(ctx, topics, LogEnd)
	uses := c.readers(ctx, topics)
	retry.Sleep(ctx, watchFor-time.Since(began))
	recent := Mark{Timestamp: func(string) int64 { return began.Add(-QuietFor).UnixMilli() }}
	logs, failed := c.Offsets(ctx, topics, LogStart, LogEnd, recent)
	maps.Copy(failed, failedBefore)
	for _, name := range topics {
		use := uses[name]
		use.Written = cluster.Known(false)
		for p, marks := range logs[name] {
			grew := p < len(before[name]) && marks[1].Offset > before[name][p][0].Offset
			use.Written.Value = use.Written.Value || grew || marks[2].Offset >= 0
			use.Records += marks[1].Offset - marks[0].Offset
			use.Emptied = use.Emptied || marks[0].Offset == marks[1].Offset && marks[1].Offset > 0
		}
		if err := failed[name]; err != nil {
			use.Written = cluster.Unknown[bool]("reading the log's offsets: " + Explain(err))
		}
		uses[name] = use
	}
	return uses
}

func (c *Client) readers(ctx context.Context, topics []string) map[string]cluster.Use {
	s, seen := cluster.New(), cluster.Whole()
	if err := c.ReadAllGroups(ctx, s); err != nil {
		seen = cluster.Partial(err.Error())
	} else if err := c.SeesAllGroups(ctx); err != nil {
		seen = cluster.Partial(err.Error())
	}
	names := slices.Sorted(maps.Keys(s.Groups))
	c.readInternalTopics(ctx, s, names)
	commits, failed := c.Commits(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.Groups[name].Kind == cluster.Share }))
	uses := map[string]cluster.Use{}
	for _, topic := range topics {
		use := cluster.Use{Groups: seen}
		for _, name := range names {
			g, committed := s.Groups[name], commits[name][topic] != nil
			switch {
			case !g.Exists.Known:
				use.Groups = cluster.Partial("group " + name + ": " + g.Exists.Why)
			case !g.Idle() && g.Reads(topic), committed && !g.Idle() && !g.ShowsReads():
				use.Holders = append(use.Holders, name)
			case committed:
				use.Committers = append(use.Committers, name)
			case !g.Idle() && g.Readable() && !g.ShowsReads() && (failed[name] != nil || len(commits[name]) == 0):
				use.Groups = cluster.Partial("group " + name + " is rebalancing, and does not show what it reads")
			}
		}
		uses[topic] = use
	}
	return uses
}
