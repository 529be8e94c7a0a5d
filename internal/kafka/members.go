package kafka

import (
	"cmp"
	"encoding/base64"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func newGroup(kind cluster.Kind, state string, members int) *cluster.Group {
	return &cluster.Group{Exists: cluster.Known(true), Kind: kind, State: state, MemberCount: cluster.Known(members), Assignments: cluster.Whole()}
}

func classicGroup(g kmsg.DescribeGroupsResponseGroup) *cluster.Group {
	// A group that only commits has no protocol type. Connect's bytes are not a consumer's.
	if g.ProtocolType != "consumer" && g.ProtocolType != "" {
		return &cluster.Group{Exists: cluster.Known(true), Kind: cluster.Kind(g.ProtocolType), State: g.State, MemberCount: cluster.Known(len(g.Members))}
	}
	group := newGroup(cluster.Classic, g.State, len(g.Members))
	if g.Protocol == "stream" { // the assignor of Kafka Streams
		group.Streams = &cluster.StreamsApp{}
	}
	for _, m := range g.Members {
		member := cluster.Member{ID: m.MemberID, ClientID: m.ClientID, Assigned: map[string][]int32{}}
		var subscription kmsg.ConsumerMemberMetadata
		if subscription.ReadFrom(m.ProtocolMetadata) == nil {
			member.Subscribed = subscription.Topics
		}
		var assignment kmsg.ConsumerMemberAssignment
		if err := assignment.ReadFrom(m.MemberAssignment); err == nil {
			for _, t := range assignment.Topics {
				member.Assigned[t.Topic] = append(member.Assigned[t.Topic], t.Partitions...)
			}
		} else if len(m.MemberAssignment) > 0 {
			group.Assignments = cluster.Partial("a member's assignment could not be decoded")
		}
		group.Members = append(group.Members, member)
	}
	return group
}

// modernGroup reads a KIP-848 group by what its members hold now, not by their target.
func modernGroup(g kmsg.ConsumerGroupDescribeResponseGroup, topicsByID map[string]string) *cluster.Group {
	group := newGroup(cluster.Consumer, g.State, len(g.Members))
	for _, m := range g.Members {
		member := cluster.Member{ID: m.MemberID, ClientID: m.ClientID, Assigned: map[string][]int32{}}
		if deref(m.SubscribedTopicRegex) == "" { // what a pattern matches is not shown
			member.Subscribed = m.SubscribedTopics
		}
		for _, t := range m.Assignment.TopicPartitions {
			if name := cmp.Or(t.Topic, topicsByID[TopicID(t.TopicID)]); name != "" {
				member.Assigned[name] = append(member.Assigned[name], t.Partitions...)
			}
		}
		group.Members = append(group.Members, member)
	}
	return group
}

// TopicID spells an id as Kafka's tools do.
func TopicID(id [16]byte) string { return base64.RawURLEncoding.EncodeToString(id[:]) }
