package kafka

import (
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

// shareStarts adds, as if it were a commit, the first offset in each partition that a share group is not done with.
func (c *Client) shareStarts(ctx context.Context, groups []string, commits map[string]map[string]map[int32]int64) map[string]error {
	return c.gather(ctx, groups, func(ctx context.Context, batch []string, settle func(string, error)) error {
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
			for _, g := range shard.Resp.(*kmsg.DescribeShareGroupOffsetsResponse).Groups {
				var err error
				commits[g.GroupID], err = startsOf(g)
				settle(g.GroupID, err)
			}
		}
		return nil
	})
}

func startsOf(g kmsg.DescribeShareGroupOffsetsResponseGroup) (map[string]map[int32]int64, error) {
	starts, code := map[string]map[int32]int64{}, g.ErrorCode
	for _, t := range g.Topics {
		starts[t.Topic] = map[int32]int64{}
		for _, p := range t.Partitions {
			starts[t.Topic][p.Partition] = max(p.StartOffset, cluster.NoCommit)
			if code == 0 {
				code = p.ErrorCode
			}
		}
	}
	return starts, kerr.ErrorForCode(code)
}
