package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errFenced = errors.New("the broker that answered is no longer a part of the cluster")

// askCoordinators sends a request on groups, and takes no answer from a broker that
// the cluster has given up. One that is cut off still believes that it has its groups.
func (c *Client) askCoordinators(ctx context.Context, req kmsg.Request) []kgo.ResponseShard {
	shards := c.Kgo.RequestSharded(ctx, req)
	meta, err := metadata(ctx, c, []string{})
	for i, shard := range shards {
		switch {
		case shard.Err != nil:
		case err != nil:
			shards[i].Err = err
		case !slices.ContainsFunc(meta.Brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == shard.Meta.NodeID }):
			shards[i].Err = errFenced
		}
	}
	if slices.ContainsFunc(shards, func(s kgo.ResponseShard) bool { return s.Err != nil && Transient(s.Err) }) {
		_, _ = metadata(ctx, c.Kgo, []string{}) // franz-go forgets a coordinator once it sees a list without it
	}
	return shards
}
