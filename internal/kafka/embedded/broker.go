// Package embedded runs a one-node broker inside the process: kfake, made to
// answer with Apache Kafka's defaults and to take any replica count.
package embedded

import (
	"net"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ClusterID is the id of an embedded broker's cluster.
const ClusterID = "topicguard-embedded"

// A Broker is a running embedded broker.
type Broker struct {
	*kfake.Cluster
	Addr string

	ready    chan struct{} // closed once Cluster is set, which taps need
	newTap   atomic.Pointer[func() Tap]
	replicas sync.Map // topic to count
}

// WithClusterID is the option of Start that gives the cluster another id.
func WithClusterID(id string) kfake.Opt { return kfake.ClusterID(id) }

// Start starts a broker on loopback. Port 0 takes a free one.
func Start(port int, more ...kfake.Opt) (*Broker, error) {
	return StartOn(func(network, _ string) (net.Listener, error) {
		return net.Listen(network, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	}, more...)
}

// StartOn starts a broker on the listeners that listen makes.
func StartOn(listen func(network, addr string) (net.Listener, error), more ...kfake.Opt) (*Broker, error) {
	b := &Broker{ready: make(chan struct{})}
	c, err := kfake.NewCluster(append([]kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ClusterID(ClusterID),
		kfake.AllowAutoTopicCreation(),
		kfake.DefaultNumPartitions(1),
		kfake.ListenFn(func(network, addr string) (net.Listener, error) {
			l, err := listen(network, addr)
			return listener{l, b}, err
		}),
	}, more...)...)
	if err != nil {
		return nil, err
	}
	b.Cluster, b.Addr = c, c.ListenAddrs()[0]
	close(b.ready)
	c.ControlKey(int16(kmsg.DescribeConfigs), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		return b.describeConfigs(req.(*kmsg.DescribeConfigsRequest)), nil, true
	})
	return b, nil
}
