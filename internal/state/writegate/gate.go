// Package writegate is the one way in which a command writes records.
//
// A command gathers its changes in a Batch. Before the first of them is sent, the gate
//
//   - refuses if the side that is trusted was not read whole, or may have lost the keys that it lacks,
//   - holds a large share of deletes, until the user allows the loss,
//   - and saves the records that will be replaced in a file that outlasts a power failure.
//
// It then writes any record that the topic accepts, whatever its size. Kafka has no compare-and-set,
// so the command reads the log back with the write's Receipt, to see what else was written meanwhile.
package writegate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/source/export"
)

// A Gate writes to one topic.
type Gate struct {
	k        *kafka.Client
	topic    string
	limit    Limit
	producer *kgo.Client
}

// Open returns the gate of a topic. It connects when it first writes. The caller closes it.
func Open(k *kafka.Client, topic string, limit Limit) (*Gate, error) {
	producer, err := k.Producer(limit)
	if err != nil {
		return nil, err
	}
	return &Gate{k: k, topic: topic, limit: limit, producer: producer}, nil
}

// Close gives up any record that is not yet sent.
func (g *Gate) Close() { g.producer.Close() }

// A Reason says why a change may take the place of a key's state.
type Reason uint8

// The reasons, the weakest first.
const (
	// Absent means that the trusted side has no record of the key.
	Absent Reason = iota
	// Stated means that the trusted side shows the change: a tombstone, or another value.
	Stated
	// Moved means that the state lives on in the trusted side, under another key.
	Moved
)

// A Change is one record to write. A nil Value is a tombstone.
type Change struct {
	Partition  int32
	Key, Value []byte
	Headers    []kgo.RecordHeader

	// Replaces is the live record that is lost if the change is wrong, and Reason why it may go.
	Replaces *export.Record
	Reason   Reason
	// Own says that a tombstone replaces nothing, or only what topicguard has just written.
	// Any other tombstone must name the record that it replaces.
	Own bool
}

var errUnaccounted = errors.New("a tombstone does not say which record it replaces")

func (c *Change) validate() error {
	if c.Value == nil && c.Replaces == nil && !c.Own {
		return errUnaccounted
	}
	return nil
}

// record copies a change's bytes, since the producer keeps them until the broker answers.
func (g *Gate) record(c Change) *kgo.Record {
	r := &kgo.Record{Topic: g.topic, Partition: c.Partition, Key: bytes.Clone(c.Key), Value: bytes.Clone(c.Value)}
	r.Headers = slices.Clone(c.Headers)
	for i, h := range c.Headers {
		r.Headers[i].Value = bytes.Clone(h.Value)
	}
	return r
}

// ErrReplaces is WriteOne's answer to a change that would replace a user's record.
var ErrReplaces = errors.New("the record would replace one that topicguard did not write")

// WriteOne sends a change that replaces no record of a user's. The log is the caller's reading of the gate's topic.
// It stops waiting without taking the record back, so that a later tombstone stays behind it.
func (g *Gate) WriteOne(ctx context.Context, log *replay.Log, c Change) (*Receipt, error) {
	if c.Replaces != nil {
		return nil, ErrReplaces
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	receipt := newReceipt(log)
	record, answer := g.record(c), make(chan error, 1)
	g.producer.Produce(context.WithoutCancel(ctx), record, func(_ *kgo.Record, err error) { answer <- err })
	ctx, cancel := context.WithTimeout(ctx, max(g.k.Timeout, time.Second))
	defer cancel()
	select {
	case err := <-answer:
		receipt.add(record)
		return receipt, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Flush waits for the records that WriteOne has stopped waiting for.
func (g *Gate) Flush(ctx context.Context) error { return g.producer.Flush(ctx) }

// Options are the parts of a write that are the command's own.
type Options struct {
	// Backup takes the records that are replaced. A batch that replaces none needs none.
	Backup *Backup
	// Saved, if set, is called when the backup is on disk and nothing is sent yet. Its error stops the write.
	Saved func() error
	// Meter shows the progress.
	Meter func(label string, read func() (done, total int64)) (stop func())
}

// Write sends a batch, if Check lets it pass. A command calls Check itself first, to ask the user only about what can be written.
// The log is the reading of the gate's topic from which the batch was decided.
func (g *Gate) Write(ctx context.Context, log *replay.Log, b *Batch, basis Basis, o Options) (*Receipt, error) {
	if err := g.prepare(ctx, b, basis, o.Backup); err != nil {
		return nil, err
	}
	if o.Saved != nil {
		if err := o.Saved(); err != nil {
			return nil, err
		}
	}
	var answered atomic.Int64
	defer o.Meter("writing "+g.topic, func() (int64, int64) { return answered.Load(), b.Len() })()
	receipt := newReceipt(log)
	return receipt, g.send(ctx, func(fn func(Change) error) error { return each(ctx, b.changes, fn) }, &answered, receipt)
}

// prepare checks a batch, and saves the records that it replaces.
func (g *Gate) prepare(ctx context.Context, b *Batch, basis Basis, backup *Backup) error {
	if err := b.Check(basis); err != nil || b.tally.replaced == 0 {
		return err
	}
	if backup == nil {
		return errors.New("there is no file to save the replaced records in")
	}
	// The user may have taken minutes to answer.
	if err := basis.Trusted.stillHolds(ctx, g.k, b.tally); err != nil {
		return err
	}
	if err := backup.save(ctx, b); err != nil {
		return fmt.Errorf("saving the records that would be replaced: %w", err)
	}
	return nil
}
