package embedded

import "github.com/twmb/franz-go/pkg/kmsg"

// SetReplicas sets the replica count that a topic is reported with. All but the first are make-believe.
func (b *Broker) SetReplicas(topic string, count int) { b.replicas.Store(topic, count) }

func (b *Broker) replicaIDs(topic *string) []int32 {
	ids := []int32{0}
	if topic == nil {
		return ids
	}
	stored, _ := b.replicas.Load(*topic)
	for count, _ := stored.(int); len(ids) < count; {
		ids = append(ids, int32(len(ids)))
	}
	return ids
}

// Counts returns the partitions and replicas that a create asks for; 0 for the broker's default.
func Counts(t kmsg.CreateTopicsRequestTopic) (partitions, replicas int) {
	if len(t.ReplicaAssignment) > 0 {
		return len(t.ReplicaAssignment), len(t.ReplicaAssignment[0].Replicas)
	}
	return max(int(t.NumPartitions), 0), max(int(t.ReplicationFactor), 0)
}

// Name returns the name of a topic that a request gives by name or by id.
func (b *Broker) Name(name *string, id [16]byte) string {
	if name != nil && *name != "" {
		return *name
	}
	if info := b.TopicIDInfo(id); info != nil {
		return info.Topic
	}
	return ""
}

// anyReplicas lets one node stand for a cluster of any size.
func (b *Broker) anyReplicas(req kmsg.Request) func(kmsg.Response) {
	switch req := req.(type) {
	case *kmsg.CreateTopicsRequest:
		return b.createWithOne(req)
	case *kmsg.DeleteTopicsRequest:
		for _, name := range b.Deleted(req) {
			b.replicas.Delete(name)
		}
	case *kmsg.MetadataRequest, *kmsg.DescribeTopicPartitionsRequest:
		return b.reportReplicas
	}
	return nil
}

// Deleted returns the topics that a request of any version deletes.
func (b *Broker) Deleted(req *kmsg.DeleteTopicsRequest) []string {
	names := append([]string{}, req.TopicNames...)
	for _, t := range req.Topics {
		names = append(names, b.Name(t.Topic, t.TopicID))
	}
	return names
}

func (b *Broker) createWithOne(req *kmsg.CreateTopicsRequest) func(kmsg.Response) {
	asked := map[string]int{}
	for i, t := range req.Topics {
		_, asked[t.Topic] = Counts(t)
		req.Topics[i].ReplicationFactor = min(t.ReplicationFactor, 1)
		// Set first, so that no other connection sees the topic with one replica.
		if !req.ValidateOnly && b.TopicInfo(t.Topic) == nil {
			b.SetReplicas(t.Topic, asked[t.Topic])
		}
	}
	return func(resp kmsg.Response) {
		topics := resp.(*kmsg.CreateTopicsResponse).Topics
		for i, t := range topics {
			if t.ErrorCode == 0 {
				topics[i].ReplicationFactor = int16(max(asked[t.Topic], 1))
				topics[i].Configs = createdConfigs(t.Configs)
			}
		}
	}
}

func (b *Broker) reportReplicas(resp kmsg.Response) {
	switch resp := resp.(type) {
	case *kmsg.MetadataResponse:
		for _, t := range resp.Topics {
			for i, ids := 0, b.replicaIDs(t.Topic); i < len(t.Partitions) && len(ids) > 1; i++ {
				t.Partitions[i].Replicas, t.Partitions[i].ISR = ids, ids
			}
		}
	case *kmsg.DescribeTopicPartitionsResponse:
		for _, t := range resp.Topics {
			for i := range t.Partitions { // kfake leaves these null, which makes Java's admin client throw
				t.Partitions[i].EligibleLeaderReplicas, t.Partitions[i].LastKnownELR = []int32{}, []int32{}
			}
			for i, ids := 0, b.replicaIDs(t.Topic); i < len(t.Partitions) && len(ids) > 1; i++ {
				t.Partitions[i].Replicas, t.Partitions[i].ISR = ids, ids
			}
		}
	}
}
