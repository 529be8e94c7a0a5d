// Package kafka reads and changes a cluster.
//
// It sends raw requests, because the convenient ones serve metadata from a
// cache, can auto-create a topic, and let one denied topic spoil a whole answer.
package kafka

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Client is a franz-go client with a limit on its patience.
type Client struct {
	Kgo *kgo.Client
	// Timeout is how long each stage of a read keeps trying what does not answer.
	Timeout time.Duration
	// Dialer is the one that Kgo uses. It is nil for a client that the caller made.
	Dialer *Dialer

	freshest freshestBroker
}

// Within returns the same client with another timeout.
func (c *Client) Within(timeout time.Duration) *Client {
	return &Client{Kgo: c.Kgo, Timeout: timeout, Dialer: c.Dialer}
}

// Options returns the settings for a client that topicguard makes itself.
func Options(brokers []string, timeout time.Duration) []kgo.Opt {
	return []kgo.Opt{
		kgo.SeedBrokers(brokers...),
		kgo.ClientID("topicguard"),
		kgo.DisableClientMetrics(),
		// A key's partition is always chosen by the contract's partitioner, or by where the key already is.
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.RecordDeliveryTimeout(max(timeout, time.Second)),
		kgo.MetadataMinAge(250 * time.Millisecond), // how soon a write finds a new leader
		// Retries are made here, where the last error is kept to explain a timeout.
		kgo.RequestRetries(2),
		kgo.AlwaysRetryEOF(), // a proxy in front of a dead broker hangs up at once, which would end a write
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		// Only this closes a connection that has fallen silent, and there must be time left to use a new one.
		kgo.RequestTimeoutOverhead(min(max(timeout/2, 10*time.Second), 15*time.Minute)),
	}
}

// largestRecord bounds a record before compression, as a replay bounds the batches that it reads.
const largestRecord = 256 << 20

// Producer returns a second client with the same settings, which sends records of any size.
// It joins them into batches of any size too, so its user must flush to stay within a topic's limit.
func (c *Client) Producer(compressor kgo.Compressor, more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.Kgo.Opts(), []kgo.Opt{
		kgo.WithCompressor(compressor),
		kgo.ProducerBatchMaxBytes(largestRecord),
		kgo.BrokerMaxWriteBytes(2 * largestRecord),
	}, more)...)
}
