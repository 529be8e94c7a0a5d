package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func (c *Client) describeShare(ctx context.Context, s *cluster.Snapshot, names []string, settle func(string, error)) error {
	req := kmsg.NewPtrShareGroupDescribeRequest()
	req.GroupIDs = names
	for _, shard := range c.askCoordinators(ctx, req) {
		if shard.Err != nil {
			settleAll(shard.Req.(*kmsg.ShareGroupDescribeRequest).GroupIDs, shard.Err, settle)
			continue
		}
		for _, g := range shard.Resp.(*kmsg.ShareGroupDescribeResponse).Groups {
			s.Groups[g.GroupID] = shareGroup(g)
			settle(g.GroupID, kerr.ErrorForCode(g.ErrorCode))
		}
	}
	return nil
}

func shareGroup(g kmsg.ShareGroupDescribeResponseGroup) *cluster.Group {
	group := newGroup(cluster.Share, g.GroupState, len(g.Members))
	for _, m := range g.Members {
		member := cluster.Member{ID: m.MemberID, ClientID: m.ClientID, Subscribed: m.SubscribedTopicNames, Assigned: map[string][]int32{}}
		for _, t := range m.Assignment.TopicPartitions {
			member.Assigned[t.Topic] = append(member.Assigned[t.Topic], t.Partitions...)
		}
		group.Members = append(group.Members, member)
	}
	return group
}

// A shareOffset is the first offset of a partition that a share group may not be done with, and how many records after it wait.
// The first can trail far behind what was acknowledged.
type shareOffset struct{ start, lag int64 }

type shareOffsets map[string]map[int32]shareOffset

func (c *Client) readShareOffsets(ctx context.Context, groups []string) (map[string]shareOffsets, map[string]error) {
	offsets := map[string]shareOffsets{}
	failed := c.gather(ctx, groups, func(ctx context.Context, batch []string, settle func(string, error)) error {
		req := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
		for _, name := range batch {
			req.Groups = append(req.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name})
		}
		for _, shard := range c.askCoordinators(ctx, req) {
			if shard.Err != nil {
				for _, g := range shard.Req.(*kmsg.DescribeShareGroupOffsetsRequest).Groups {
					settle(g.GroupID, shard.Err)
				}
				continue
			}
			resp := shard.Resp.(*kmsg.DescribeShareGroupOffsetsResponse)
			for _, g := range resp.Groups {
				var err error
				if offsets[g.GroupID], err = shareOffsetsOf(g); err == nil && resp.Version == 0 {
					err = kerr.UnsupportedVersion // before Kafka 4.2 there is no lag in the answer
				}
				settle(g.GroupID, err)
			}
		}
		return nil
	})
	return offsets, failed
}

func shareOffsetsOf(g kmsg.DescribeShareGroupOffsetsResponseGroup) (shareOffsets, error) {
	offsets, code := shareOffsets{}, g.ErrorCode
	for _, t := range g.Topics {
		offsets[t.Topic] = map[int32]shareOffset{}
		for _, p := range t.Partitions {
			offsets[t.Topic][p.Partition], code = shareOffset{p.StartOffset, p.Lag}, cmp.Or(code, p.ErrorCode)
		}
	}
	return offsets, kerr.ErrorForCode(code)
}

// asPositions gives a share group the commits that would leave it the lag which the broker reports.
func (offsets shareOffsets) asPositions(topic string, positions map[int32]cluster.Position) {
	for id, p := range positions {
		switch o, started := offsets[topic][id]; {
		case !started || o.start < 0:
			continue
		case o.lag == 0:
			p.Committed = p.End.Value
		default:
			p.Committed = min(o.start, p.End.Value)
			if o.lag > 0 {
				p.Recordless = cluster.Known(max(0, p.End.Value-p.Next()-o.lag))
			}
		}
		positions[id] = p
	}
}
