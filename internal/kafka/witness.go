package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// witnessTerm is how long a choice of broker stands. A broker must be silent for far longer to lose its partitions.
const witnessTerm = time.Second

// A witness is the broker whose metadata is newest.
//
// Each broker answers on topics and configs from its own copy. One that lags, or is cut
// off from the controller, goes on doing so without a word, and still leads in its own eyes.
type witness struct {
	mu     sync.Mutex
	broker kmsg.Requestor
	chosen time.Time
}

// forget makes the next request choose again, so that it sees all that was done before.
func (w *witness) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broker = nil
}

// Request makes the client a kmsg.Requestor, which asks the witness.
func (c *Client) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	broker, err := c.choose(ctx)
	if err != nil {
		return nil, err
	}
	resp, err := broker.Request(ctx, req)
	if err != nil {
		c.witness.forget()
	}
	return resp, err
}

func (c *Client) choose(ctx context.Context) (kmsg.Requestor, error) {
	if len(c.Kgo.DiscoveredBrokers()) == 0 {
		if _, err := metadata(ctx, c.Kgo, []string{}); err != nil {
			return nil, err
		}
	}
	brokers := c.Kgo.DiscoveredBrokers()
	if len(brokers) == 1 {
		return c.Kgo, nil
	}
	w := &c.witness
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broker != nil && time.Since(w.chosen) < witnessTerm {
		return w.broker, nil
	}
	w.broker = nil
	best, err := newest(ctx, brokers, true)
	if err != nil && !errors.Is(err, errCutOff) && ctx.Err() == nil {
		best, err = newest(ctx, c.Kgo.SeedBrokers(), false) // no advertised address can be reached
	}
	if errors.Is(err, errCutOff) {
		_, _ = metadata(ctx, c.Kgo, []string{}) // the silent brokers may have left the cluster
	}
	if err != nil {
		return nil, err
	}
	w.broker, w.chosen = best, time.Now()
	return best, nil
}
