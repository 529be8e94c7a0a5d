package testenv

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// A Cluster is three KRaft nodes, each a broker in a rack of its own and a controller. A node's id is its index.
type Cluster struct {
	Nodes [3]*Kafka

	isolated [3]atomic.Bool
	stop     func()
}

// Failover takes seconds, and yet a node on a busy machine is not taken for dead.
// Controllers sign in, since only a super user may vote before the ACLs are loaded.
// Transactions are not verified, so that a test can leave one hanging.
const clusterSettings = `node.id=%[1]d
broker.rack=rack-%[1]d
controller.quorum.voters=%s
listeners={listeners},PEERS://%s
advertised.listeners={advertised},CONTROLLER://%s,PEERS://%s
listener.security.protocol.map=CONTROLLER:SASL_PLAINTEXT,PLAINTEXT:PLAINTEXT,PEERS:PLAINTEXT
sasl.mechanism.controller.protocol=PLAIN
listener.name.controller.sasl.enabled.mechanisms=PLAIN
listener.name.controller.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="node" password="test" user_node="test";
super.users=User:node
inter.broker.listener.name=PEERS
default.replication.factor=3
min.insync.replicas=2
offsets.topic.replication.factor=3
offsets.topic.num.partitions=3
transaction.partition.verification.enable=false
auto.leader.rebalance.enable=false
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=5000
controller.quorum.fetch.timeout.ms=2500
replica.fetch.backoff.ms=100
replica.fetch.wait.max.ms=100
log.cleaner.dedupe.buffer.size=4194304
log.index.size.max.bytes=65536
`

// StartCluster formats and starts a cluster. Its nodes reach each other through proxies.
func StartCluster(version string) (*Cluster, error) {
	ctx, stop := context.WithCancel(context.Background())
	c := &Cluster{stop: stop}
	var controllers, fronts, voters [3]string
	for id := range c.Nodes {
		controllers[id] = FreeAddr()
		fronts[id] = Proxy(ctx, controllers[id], c.gate(id))
		voters[id] = fmt.Sprintf("%d@%s", id, fronts[id])
	}
	var starts errgroup.Group
	for id := range c.Nodes {
		peers := FreeAddr()
		settings := fmt.Sprintf(clusterSettings, id, strings.Join(voters[:], ","), peers, fronts[id], Proxy(ctx, peers, c.gate(id)))
		c.Nodes[id] = &Kafka{Version: version, Addr: FreeAddr(), small: true}
		starts.Go(func() error { return c.Nodes[id].create(controllers[id], settings) })
	}
	if err := starts.Wait(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Isolate cuts a node off from the others, or joins it again. Clients still
// reach it, and it goes on serving what it last knew, as the leader that it was.
func (c *Cluster) Isolate(id int32, cut bool) { c.isolated[id].Store(cut) }

// gate guards the way to a node. It tells the sender by the client ids of Kafka's quorum, heartbeats and replication.
//
// Both ways are cut. Before Kafka 4.0, a node that can only answer unseats each new controller with its higher epoch.
func (c *Cluster) gate(to int) Gate {
	return func(_ kmsg.Key, clientID string) Fate {
		for id := range c.Nodes {
			from := clientID == fmt.Sprint("raft-client-", id) || clientID == fmt.Sprint(id) || strings.HasPrefix(clientID, fmt.Sprintf("broker-%d-", id))
			if c.isolated[id].Load() && (from || id == to) {
				return Cut
			}
		}
		return Pass
	}
}

// Close ends the nodes and removes their data.
func (c *Cluster) Close() {
	for _, node := range c.Nodes {
		node.Close()
	}
	c.stop()
}
