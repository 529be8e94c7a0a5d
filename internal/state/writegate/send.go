package writegate

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka"
)

func (g *Gate) send(ctx context.Context, changes func(func(Change) error) error, answered *atomic.Int64, receipt *Receipt) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go watchdog(ctx, g.k.Timeout, answered, fail)

	done := func(sent *kgo.Record, err error) {
		answered.Add(1)
		switch {
		case err == nil:
			receipt.add(sent)
		case errors.Is(err, kerr.MessageTooLarge):
			fail(fmt.Errorf("writing to %s: a record is larger than its max.message.bytes", g.topic))
		default:
			fail(fmt.Errorf("writing to %s: %s", g.topic, kafka.Explain(err)))
		}
	}
	pending := newWindow(g.limit)
	err := changes(func(c Change) error {
		if pending.overflows(c) {
			if err := g.producer.Flush(ctx); err != nil {
				return err
			}
			pending = newWindow(g.limit)
		}
		pending.add(c)
		g.producer.Produce(ctx, g.record(c), done)
		return ctx.Err()
	})
	err = errors.Join(err, g.producer.Flush(ctx))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// A window is what has been produced since the last flush. The producer would join records into
// batches of any size, so the window keeps each partition's below the topic's limit.
type window struct {
	room, total int64
	partitions  map[int32]int64
}

const (
	largestBatch = 1 << 20
	// Where the limit is unknown, batches are as small as those of a Java producer with its defaults.
	cautiousBatch = 16 << 10
	largestWindow = 16 << 20
)

func newWindow(l Limit) *window {
	w := &window{room: cautiousBatch, partitions: map[int32]int64{}}
	if l.Known() {
		w.room = min(l.Bytes, largestBatch) - batchOverhead
	}
	return w
}

func (w *window) overflows(c Change) bool {
	return w.partitions[c.Partition]+sizeAtMost(c) > w.room || w.total > largestWindow
}

func (w *window) add(c Change) {
	size := sizeAtMost(c)
	w.partitions[c.Partition] += size
	w.total += size
}

// watchdog ends a write that stalls. An idempotent producer would otherwise wait for ever on a batch that it has sent.
func watchdog(ctx context.Context, timeout time.Duration, answered *atomic.Int64, fail func(error)) {
	for last := int64(-1); answered.Load() != last; {
		last = answered.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(timeout + time.Second):
		}
	}
	fail(errors.New("the broker acknowledged no write in time"))
}
