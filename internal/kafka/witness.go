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
	mu     lock
	broker kmsg.Requestor
	isSeed bool
	chosen time.Time
}

// A lock is a mutex for holders that sleep. testing/synctest cannot move its clock past a waiter on a sync.Mutex.
type lock struct {
	once sync.Once
	held chan struct{}
}

func (l *lock) Lock() {
	l.once.Do(func() { l.held = make(chan struct{}, 1) })
	l.held <- struct{}{}
}

func (l *lock) Unlock() { <-l.held }

// forget makes the next request choose again, so that it sees all that was done before.
func (w *witness) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broker = nil
}

// Request makes the client a kmsg.Requestor, which asks the witness.
func (c *Client) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	broker, isSeed, err := c.choose(ctx)
	if err != nil {
		return nil, err
	}
	if _, creates := req.(kmsg.AdminRequest); creates && isSeed {
		broker = c.Kgo // which names the advertised address that cannot be reached
	}
	resp, err := broker.Request(ctx, req)
	if err != nil {
		c.witness.forget()
	}
	return resp, err
}

// choose polls even a lone broker: left to itself, franz-go also asks the seeds, which may be fenced.
func (c *Client) choose(ctx context.Context) (_ kmsg.Requestor, isSeed bool, _ error) {
	if len(c.Kgo.DiscoveredBrokers()) == 0 {
		if _, err := metadata(ctx, c.Kgo, []string{}); err != nil {
			return nil, false, err
		}
	}
	w := &c.witness
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broker != nil && time.Since(w.chosen) < witnessTerm {
		return w.broker, w.isSeed, nil
	}
	w.broker = nil
	best, err := newest(ctx, c.Kgo.DiscoveredBrokers(), true)
	if isSeed = err != nil && !errors.Is(err, errCutOff) && ctx.Err() == nil; isSeed {
		best, err = newest(ctx, c.Kgo.SeedBrokers(), false) // no advertised address can be reached
	}
	if errors.Is(err, errCutOff) {
		_, _ = metadata(ctx, c.Kgo, []string{}) // the silent brokers may have left the cluster
	}
	if err != nil {
		return nil, false, err
	}
	w.broker, w.isSeed, w.chosen = best, isSeed, time.Now()
	return best, isSeed, nil
}
