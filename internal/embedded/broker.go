// Package embedded runs a one-node broker inside the process: kfake, made to
// answer with Apache Kafka's defaults.
package embedded

import (
	"net"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ClusterID is the id of an embedded broker's cluster.
const ClusterID = "topicguard-embedded"

// A Broker is a running embedded broker.
type Broker struct {
	*kfake.Cluster
	Addr string
}

// Start starts a broker on loopback. Port 0 takes a free one.
func Start(port int, more ...kfake.Opt) (*Broker, error) {
	c, err := kfake.NewCluster(append([]kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ClusterID(ClusterID),
		kfake.AllowAutoTopicCreation(),
		kfake.DefaultNumPartitions(1),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) {
			return net.Listen(network, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		}),
	}, more...)...)
	if err != nil {
		return nil, err
	}
	b := &Broker{Cluster: c, Addr: c.ListenAddrs()[0]}
	c.ControlKey(int16(kmsg.DescribeConfigs), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		return b.describeConfigs(req.(*kmsg.DescribeConfigsRequest)), nil, true
	})
	return b, nil
}
