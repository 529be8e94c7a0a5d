package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// StreamsSources returns the source topics in the topology of a KIP-1071 streams group.
func (c *Client) StreamsSources(ctx context.Context, group string) (topics []string, err error) {
	err = c.keepTrying(ctx, func(ctx context.Context) error {
		meta, err := metadata(ctx, c, []string{})
		if err != nil {
			return err
		}
		// franz-go does not route this request to the coordinator, so each broker is asked in turn.
		err = errLeftOut
		for _, b := range meta.Brokers {
			topics, err = describeStreams(ctx, c.Kgo.Broker(int(b.NodeID)), group)
			if err == nil || !Transient(err) {
				break
			}
		}
		return err
	})
	return topics, err
}

func describeStreams(ctx context.Context, broker kmsg.Requestor, group string) ([]string, error) {
	req := kmsg.NewPtrStreamsGroupDescribeRequest()
	req.Groups = []string{group}
	resp, err := req.RequestWith(ctx, broker)
	if err != nil {
		return nil, err
	}
	if len(resp.Groups) == 0 {
		return nil, errLeftOut
	}
	g := resp.Groups[0]
	if err := kerr.ErrorForCode(g.ErrorCode); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, err
	}
	var topics []string
	if g.Topology != nil {
		for _, sub := range g.Topology.Subtopologies {
			topics = append(topics, sub.SourceTopics...)
		}
	}
	return topics, nil
}
