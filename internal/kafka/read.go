package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// Read takes a snapshot. It never fails: what it cannot read is unknown, with the reason.
func (c *Client) Read(ctx context.Context, q cluster.Query) *cluster.Snapshot {
	s := cluster.New()
	s.Taken = time.Now().UTC()
	meta, err := c.contact(ctx)
	if err != nil {
		s.Unreachable, s.ID = err.Error(), cluster.Unknown[string](err.Error())
		return s
	}
	c.freshest.forget()
	s.ID = cluster.Unknown[string]("the cluster reports no id")
	if id := deref(meta.ClusterID); id != "" {
		s.ID = cluster.Known(id)
	}
	s.Listing = cluster.Partial("the cluster's other topics were not listed")
	if q.AllTopics {
		c.listTopics(ctx, s)
	}
	c.readTopics(ctx, s, slices.DeleteFunc(slices.Clone(q.Topics), func(name string) bool { return s.Topics[name] != nil }))
	c.readConfigs(ctx, s, slices.DeleteFunc(slices.Clone(q.Configs), func(name string) bool { return !s.Topic(name).Present() }))
	c.readReassignments(ctx, s, q)
	if q.Brokers {
		c.readBrokers(ctx, s, meta.Brokers)
	}
	c.readGroups(ctx, s, q.Groups)
	c.readPositions(ctx, s, q.Offsets)
	c.lookIntoLag(ctx, s, q)
	return s
}

// ReadAll takes a snapshot of every topic and group that the credentials may see.
func (c *Client) ReadAll(ctx context.Context) (*cluster.Snapshot, error) {
	s := c.Read(ctx, cluster.Query{AllTopics: true, Brokers: true})
	if s.Unreachable != "" {
		return s, nil
	}
	c.readConfigs(ctx, s, slices.Sorted(maps.Keys(s.Topics)))
	err := c.ReadAllGroups(ctx, s)
	offsets := map[string][]string{}
	for name := range s.Groups {
		offsets[name] = nil
	}
	c.readPositions(ctx, s, offsets)
	return s, err
}
