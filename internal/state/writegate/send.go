package writegate

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/state/fold"
)

func (g *Gate) send(ctx context.Context, b *Batch, o Options) (*Receipt, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var answered atomic.Int64
	defer o.Meter("writing "+g.topic, func() (int64, int64) { return answered.Load(), b.Len() })()
	go watchdog(ctx, g.k.Timeout, &answered, fail)

	receipt := &Receipt{spans: map[int32]span{}}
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
	err := b.each(ctx, changeNote, func(n fold.Note) error {
		c := changeOf(n)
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
		return nil, context.Cause(ctx)
	}
	return receipt, err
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

// A Receipt has the offsets at which a batch was acknowledged. With too few replicas in sync,
// a failover can take acknowledged records along, and the producer just goes on.
type Receipt struct {
	mu    sync.Mutex
	spans map[int32]span
}

// A span is the offsets of one partition's writes.
type span struct {
	first, last int64
	wentBack    bool // an offset was given out twice
}

func (r *Receipt) add(sent *kgo.Record) {
	if sent.Offset < 0 {
		return // a duplicate of a batch that the broker has
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s, found := r.spans[sent.Partition]
	if !found {
		s.first = sent.Offset
	} else if sent.Offset <= s.last {
		s.wentBack = true
	}
	s.last = sent.Offset
	r.spans[sent.Partition] = s
}

// KeptIn returns an error unless every write lies between the ends from before the batch and those of the log, read back after it.
func (r *Receipt) KeptIn(log *replay.Log, before []int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for p, end := range before {
		s, written := r.spans[int32(p)]
		if written && (s.wentBack || s.first < end || s.last >= log.Ends[p]) {
			return fmt.Errorf("partition %d of %s has lost records that it acknowledged; see min.insync.replicas and unclean.leader.election.enable", p, log.Topic)
		}
	}
	return nil
}
