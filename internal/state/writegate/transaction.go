package writegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
)

// A Transactor writes to one topic in transactions, which stand in for the compare-and-set that Kafka lacks.
// It writes, reads what else has arrived meanwhile, and aborts if that is about the same keys. The cleaner
// never lets an aborted record replace another, so a kill at any point loses nothing.
type Transactor struct {
	gate  *Gate
	ready bool // a plan has passed the gate
}

// OpenTransactor connects when it is first used. The caller closes it.
func OpenTransactor(k *kafka.Client, topic string, limit Limit, transactionalID string) (*Transactor, error) {
	producer, err := k.Producer(limit, kgo.TransactionalID(transactionalID), kgo.TransactionTimeout(transactionTimeout),
		// A coordinator moves, or on its first use takes a while to load.
		kgo.RequestRetries(math.MaxInt32), kgo.RetryTimeout(k.Timeout))
	if err != nil {
		return nil, err
	}
	return &Transactor{gate: &Gate{k: k, topic: topic, limit: limit, producer: producer}}, nil
}

// transactionTimeout bounds how long a killed run holds back read_committed consumers.
const transactionTimeout = time.Minute

// Close gives up any record that is not yet sent.
func (t *Transactor) Close() { t.gate.Close() }

// Fence takes over the transactional id, which aborts what a killed run has left open.
func (t *Transactor) Fence(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, t.gate.k.Timeout)
	defer cancel()
	if _, _, err := t.gate.producer.ProducerID(ctx); err != nil {
		return fmt.Errorf("starting a transaction: %s", kafka.Explain(err))
	}
	return nil
}

// Prepare checks all that the transactions may write, and saves the records that this replaces.
func (t *Transactor) Prepare(ctx context.Context, plan *Batch, basis Basis, backup *Backup) error {
	err := t.gate.prepare(ctx, plan, basis, backup)
	t.ready = err == nil
	return err
}

// Try writes some changes that were decided from the log as it stands. It commits them unless a record
// that has arrived since is in their way, and partitions ask that side by side. The receipt is for either end.
func (t *Transactor) Try(ctx context.Context, log *replay.Log, changes []Change, inTheWay func(*replay.Record) bool) (_ *Receipt, committed bool, err error) {
	if !t.ready {
		return nil, false, errors.New("no plan has passed the gate")
	}
	if err := t.gate.producer.BeginTransaction(); err != nil {
		return nil, false, fmt.Errorf("starting a transaction: %s", kafka.Explain(err))
	}
	receipt := newReceipt(log)
	err = t.gate.send(ctx, func(fn func(Change) error) error {
		for _, c := range changes {
			if err := c.validate(); err != nil {
				return err
			}
			if err := fn(c); err != nil {
				return err
			}
		}
		return nil
	}, new(atomic.Int64), receipt)
	var contested atomic.Bool
	if err == nil {
		early := Receipt{log: log.Uncommitted(), before: receipt.before, spans: receipt.spans}
		sink := replay.Sink{Record: func(r *replay.Record) error {
			if inTheWay(r) {
				contested.Store(true)
			}
			return nil
		}}
		err = early.ReadBack(ctx, Reader{Sinks: func(int32) replay.Sink { return sink }, Patience: t.gate.k.Timeout})
	}
	committed = err == nil && !contested.Load()
	return receipt, committed, cmp.Or(err, t.end(ctx, committed))
}

// end goes on after an interrupt, so that no transaction is left to hold back consumers.
func (t *Transactor) end(ctx context.Context, commit bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.gate.k.Timeout)
	defer cancel()
	err := t.gate.producer.AbortBufferedRecords(ctx)
	if err == nil {
		err = t.gate.producer.EndTransaction(ctx, kgo.TransactionEndTry(commit))
	}
	if err != nil {
		return fmt.Errorf("ending a transaction: %s", kafka.Explain(err))
	}
	return nil
}
