package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

// Read takes a snapshot. It never fails: what it cannot read is unknown, with the reason.
func (c *Client) Read(ctx context.Context, q cluster.Query) *cluster.Snapshot {
	return c.read(ctx, q.AllTopics, func(*cluster.Snapshot) cluster.Query { return q })
}

// ReadFor takes the snapshot that ask wants of a contract, which it returns with its families' members.
// The one listing serves both to find those and to describe them.
func (c *Client) ReadFor(ctx context.Context, declared *contract.Contract, ask func(*contract.Contract) cluster.Query) (*contract.Contract, *cluster.Snapshot) {
	if !declared.NeedsListing() {
		return declared, c.Read(ctx, ask(declared))
	}
	s := c.read(ctx, true, func(listed *cluster.Snapshot) cluster.Query {
		declared = declared.Resolve(listed)
		return ask(declared)
	})
	return declared.Resolve(s), s
}

func (c *Client) read(ctx context.Context, list bool, ask func(listed *cluster.Snapshot) cluster.Query) *cluster.Snapshot {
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
	if list {
		c.listTopics(ctx, s)
	}
	s.Racks = racksOf(meta)
	q := ask(s)
	c.readTopics(ctx, s, slices.DeleteFunc(slices.Clone(q.Topics), func(name string) bool { return s.Topics[name] != nil }))
	c.readConfigs(ctx, s, slices.DeleteFunc(slices.Clone(q.Configs), func(name string) bool { return !s.Topic(name).Present() }))
	c.readReassignments(ctx, s, q)
	if q.Brokers {
		c.readBrokers(ctx, s, meta.Brokers)
	}
	c.readGroups(ctx, s, q.Groups)
	if q.Internal {
		c.readInternalTopics(ctx, s, q.Groups)
	}
	c.readPositions(ctx, s, q.Offsets)
	c.lookIntoLag(ctx, s, q)
	return s
}

func racksOf(meta *kmsg.MetadataResponse) map[int32]string {
	racks := map[int32]string{}
	for _, b := range meta.Brokers {
		racks[b.NodeID] = deref(b.Rack)
	}
	return racks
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
	c.readInternalTopics(ctx, s, slices.Sorted(maps.Keys(s.Groups)))
	c.readPositions(ctx, s, offsets)
	return s, err
}
