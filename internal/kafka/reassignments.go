package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// readReassignments marks the replicas that are being moved, which metadata shows as extra or
// out of sync. It asks only if there are such. Without Describe on the cluster none is marked.
func (c *Client) readReassignments(ctx context.Context, s *cluster.Snapshot, q cluster.Query) {
	req := kmsg.NewPtrListPartitionReassignmentsRequest()
	for _, name := range q.Topics {
		odd := kmsg.ListPartitionReassignmentsRequestTopic{Topic: name}
		declared, isDeclared := q.Replicas[name]
		for _, p := range s.Topic(name).Partitions {
			if p.UnderReplicated() || isDeclared && len(p.Replicas) != declared {
				odd.Partitions = append(odd.Partitions, p.ID)
			}
		}
		if odd.Partitions != nil {
			req.Topics = append(req.Topics, odd)
		}
	}
	if req.Topics == nil {
		return
	}
	// The controller answers this, and may be the node that is down.
	ctx, cancel := context.WithTimeout(ctx, c.Timeout/10)
	defer cancel()
	req.TimeoutMillis = c.timeoutMillis()/10 + 1
	resp, err := req.RequestWith(ctx, c)
	if err != nil {
		return
	}
	for _, t := range resp.Topics {
		partitions := s.Topic(t.Topic).Partitions
		for _, moving := range t.Partitions {
			i := int(moving.Partition)
			if i >= 0 && i < len(partitions) && slices.Equal(partitions[i].Replicas, moving.Replicas) {
				partitions[i].Adding, partitions[i].Removing = moving.AddingReplicas, moving.RemovingReplicas
			}
		}
	}
}
