package test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/test/testenv"
)

// A rig is three brokers, with a world from which to work on them. A broker's id is its index.
type rig struct {
	*world
	addrs   []string
	cluster *testenv.Cluster // nil on kfake
	down    int32            // the broker that is dead or cut off, or -1
}

func fakeRig(t testing.TB) *rig {
	w := fakeWorld(t, kfake.NumBrokers(3))
	return &rig{world: w, addrs: w.fake.ListenAddrs(), down: -1}
}

func realRig(t testing.TB, c *testenv.Cluster) *rig {
	g := &rig{world: newWorld(t, c.Nodes[0].Addr), cluster: c, down: -1}
	for _, node := range c.Nodes {
		g.addrs = append(g.addrs, node.Addr)
	}
	g.awaitBrokers(3)
	return g
}

// threeNodes returns a function that plays one of a test's subtests on a real cluster, which they share.
func threeNodes(t *testing.T) func(*testing.T, func(*rig)) {
	var cluster *testenv.Cluster
	return func(sub *testing.T, play func(*rig)) {
		if len(testenv.KafkaVersions()) == 0 {
			sub.Skip("needs Apache Kafka: set TEST_KAFKA")
		}
		if cluster == nil {
			var err error
			if cluster, err = testenv.StartCluster(testenv.KafkaVersions()[0]); err != nil {
				sub.Fatal(err)
			}
			t.Cleanup(cluster.Close)
		}
		defer func() {
			if sub.Failed() { // it may have been left broken
				cluster.Close()
				cluster = nil
			}
		}()
		g := realRig(sub, cluster)
		play(g)
		g.clear()
	}
}

func (g *rig) newWorld() *world {
	w := newWorld(g.TB, g.addr)
	w.fake = g.fake
	return w
}

// avoid keeps the test's own clients away from a broker.
func (g *rig) avoid(id int32) {
	g.down, g.addr = id, g.addrs[(id+1)%3]
	g.admin = kadm.NewClient(g.client())
}

// askOf sends a request to one broker, on a new connection.
func askOf[R kmsg.Response](g *rig, id int32, req kmsg.Request) (resp R, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cl := (&world{TB: g.TB, addr: g.addrs[id]}).client()
	defer cl.Close()
	answer, err := cl.SeedBrokers()[0].Request(ctx, req)
	resp, _ = answer.(R)
	return resp, err
}

// onEach waits until something holds of each broker that is up.
func (g *rig) onEach(what string, holds func(id int32) bool) {
	g.Helper()
	for id := range int32(3) {
		g.eventually(what, func() bool { return id == g.down || holds(id) })
	}
}

func (g *rig) awaitBrokers(count int) {
	g.onEach("the brokers are counted", func(id int32) bool {
		resp, err := askOf[*kmsg.MetadataResponse](g, id, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}})
		return err == nil && len(resp.Brokers) == count
	})
}

// quorum returns the active controller, and the end of the metadata log.
func (g *rig) quorum() (controller int32, end int64) {
	if g.cluster == nil {
		return 2, 0
	}
	g.eventually("there is a controller", func() bool {
		resp, err := askOf[*kmsg.DescribeQuorumResponse](g, (g.down+1)%3, &kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{
			{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}},
		}})
		if err != nil || len(resp.Topics) == 0 {
			return false
		}
		p := resp.Topics[0].Partitions[0]
		controller, end = p.LeaderID, p.HighWatermark
		return p.ErrorCode == 0 && end > 0
	})
	return controller, end
}

// applied returns how much of the metadata log a broker has taken in.
func (g *rig) applied(id int32) int64 {
	resp, err := askOf[*kmsg.ApiVersionsResponse](g, id, &kmsg.ApiVersionsRequest{ClientSoftwareName: "test", ClientSoftwareVersion: "1", NodeID: -1})
	if err != nil {
		return 0
	}
	return resp.FinalizedFeaturesEpoch + 1
}

// agree waits until the brokers that are up know all that the controller has done.
func (g *rig) agree() {
	if _, end := g.quorum(); g.cluster != nil {
		g.onEach("the brokers agree", func(id int32) bool { return g.applied(id) >= end })
	}
}

func (g *rig) topics() (topics []kmsg.MetadataResponseTopic) {
	g.eventually("the topics are listed", func() bool {
		resp, err := askOf[*kmsg.MetadataResponse](g, (g.down+1)%3, kmsg.NewPtrMetadataRequest())
		if err == nil {
			topics = resp.Topics
		}
		return err == nil
	})
	return topics
}

// createOn makes a topic of a world's, with a replica on each broker and the leaders in turn.
func (g *rig) createOn(w *world, topic string, partitions int32, configs ...string) {
	t := kmsg.CreateTopicsRequestTopic{Topic: w.name(topic), NumPartitions: -1, ReplicationFactor: -1}
	for p := range partitions {
		t.ReplicaAssignment = append(t.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: p, Replicas: []int32{p % 3, (p + 1) % 3, (p + 2) % 3}})
	}
	for _, pair := range configs {
		key, value, _ := strings.Cut(pair, "=")
		t.Configs = append(t.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	resp, err := (&kmsg.CreateTopicsRequest{TimeoutMillis: 15_000, Topics: []kmsg.CreateTopicsRequestTopic{t}}).RequestWith(g.Context(), w.client())
	g.must(err)
	if err := kerr.ErrorForCode(resp.Topics[0].ErrorCode); !errors.Is(err, kerr.TopicAlreadyExists) { // apply may be quicker
		g.must(err)
	}
	for p := int32(0); p < partitions && g.fake != nil; p++ {
		g.must(g.fake.MoveTopicPartition(t.Topic, p, p%3))
	}
	g.agree()
}

// moveLeaders gives each partition to the next broker.
func (g *rig) moveLeaders() {
	var moves kadm.AlterPartitionAssignmentsReq
	want := map[string]map[int32]int32{}
	for _, t := range g.topics() {
		want[*t.Topic] = map[int32]int32{}
		for _, p := range t.Partitions {
			next := (p.Leader + 1) % 3
			want[*t.Topic][p.Partition] = next
			if moves.Assign(*t.Topic, p.Partition, []int32{next, (next + 1) % 3, (next + 2) % 3}); g.fake != nil {
				g.must(g.fake.MoveTopicPartition(*t.Topic, p.Partition, next))
			}
		}
	}
	if g.fake != nil {
		g.fake.RehashCoordinators()
		return
	}
	_, err := g.admin.AlterPartitionAssignments(g.Context(), moves)
	g.must(err)
	g.elect(func(topic string, p kmsg.MetadataResponseTopicPartition) bool {
		next, moved := want[topic][p.Partition]
		return !moved || p.Leader == next
	})
}

// elect asks for the preferred leaders until every partition is as wanted.
func (g *rig) elect(wanted func(topic string, p kmsg.MetadataResponseTopicPartition) bool) {
	g.eventually("the leaders are elected", func() bool {
		_, _ = askOf[*kmsg.ElectLeadersResponse](g, 0, kmsg.NewPtrElectLeadersRequest()) // the listing shows whether it worked
		return !slices.ContainsFunc(g.topics(), func(t kmsg.MetadataResponseTopic) bool {
			return slices.ContainsFunc(t.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return !wanted(*t.Topic, p) })
		})
	})
}

func (g *rig) kill(id int32) {
	if g.avoid(id); g.fake != nil {
		g.must(g.fake.RemoveNode(id))
		return
	}
	g.cluster.Nodes[id].Kill()
}

// mend brings back the broker that is down, and waits until it leads again.
func (g *rig) mend(killed bool) {
	if g.cluster == nil {
		return
	}
	if g.down >= 0 {
		g.cluster.Isolate(g.down, false)
	}
	if killed {
		g.must(g.cluster.Nodes[g.down].Start())
	}
	g.avoid(-1)
	g.awaitBrokers(3)
	g.elect(func(_ string, p kmsg.MetadataResponseTopicPartition) bool {
		return len(p.ISR) == len(p.Replicas) && p.Leader == p.Replicas[0]
	})
	g.agree()
}

// deny takes away every permission on a world's topics, until undo is called.
func (g *rig) deny(w *world) (undo func()) {
	if g.fake != nil {
		var faults []kfake.Fault
		for _, topic := range []string{"@s", "@new"} {
			faults = append(faults, kfake.Fault{Topic: w.name(topic), Err: kerr.TopicAuthorizationFailed, Count: -1})
		}
		return g.fake.Fault(faults...).Remove
	}
	acl := kadm.NewACLs().Deny("User:ANONYMOUS").DenyHosts("*").Topics(w.prefix).ResourcePatternType(kadm.ACLPatternPrefixed).Operations(kadm.OpAll)
	made, err := g.admin.CreateACLs(g.Context(), acl)
	g.must(err)
	g.must(made[0].Err)
	g.agree()
	return func() {
		_, err := g.admin.DeleteACLs(g.Context(), acl)
		g.must(err)
		g.agree()
	}
}

// clear deletes every topic, to keep a real cluster small.
func (g *rig) clear() {
	names := map[string]bool{}
	for _, t := range g.topics() {
		if !t.IsInternal {
			names[*t.Topic] = true
		}
	}
	_, _ = g.admin.DeleteTopics(g.Context(), slices.Collect(maps.Keys(names))...) // a leftover topic fails no test
	g.agree()
}
