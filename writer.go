package topicguard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/record/admit"
	"github.com/topicguard/topicguard/internal/record/decode"
)

// ErrRefused means that a [Writer] sent nothing, because the record would harm the topic.
var ErrRefused = errors.New("topicguard: refused")

// A Writer writes to one state topic, and refuses what a drill would later find
// fault with. It is safe for concurrent use; writes of one key must still be made in order.
type Writer struct {
	client *kgo.Client
	topic  string
	watch  *topicWatch

	mu       sync.Mutex
	gate     *admit.Gate
	places   placement
	refusals map[string]int64
}

// NewWriter returns a writer that produces with the client, and so within its transaction if it has one.
//
// It fails if the topic does not exist, or if the client does not place keys as the
// contract's partitioner does, murmur2 by default. See [Contract.Partitioner].
// It returns [ErrRefused] if the topic has fewer partitions than declared, or a cleanup.policy that drops live keys.
// Of the options, only [Timeout] applies.
func NewWriter(ctx context.Context, client *kgo.Client, c *Contract, topic string, options ...Option) (*Writer, error) {
	k, err := timed(client, options)
	if err != nil {
		return nil, err
	}
	if c == nil || c.c == nil {
		return nil, errors.New("topicguard: it needs a contract from Load")
	}
	t, err := c.c.StateTopic(topic)
	if err != nil {
		return nil, fmt.Errorf("topicguard: %w", err)
	}
	if client.OptValue(kgo.DefaultProduceTopicAlways) == true && client.OptValue(kgo.DefaultProduceTopic) != t.Name {
		return nil, errors.New("topicguard: the client sends every record to another topic")
	}
	w := &Writer{client: client, topic: t.Name, watch: newTopicWatch(k, t), gate: admit.New(t.State, decode.Codecs{}), refusals: map[string]int64{}}
	partitions, err := w.partitions(ctx)
	if err != nil {
		return nil, err
	}
	if w.places, err = newPlacement(client, t, partitions); err != nil {
		return nil, err
	}
	return w, nil
}

// partitions returns the topic's count, once the client has it too.
func (w *Writer) partitions(ctx context.Context) (int, error) {
	count, err := w.watch.count(ctx)
	if refusal, ok := errors.AsType[*admit.Refusal](err); ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		return 0, w.refuse(refusal)
	} else if err != nil {
		return 0, fmt.Errorf("topicguard: %w", err)
	}
	return count, nil
}

// Key builds a key from the columns of key.template, in the template's order.
// Without a template it takes the whole key as one part, an integer in decimal.
func (w *Writer) Key(parts ...string) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key, refusal := w.gate.Build(parts)
	if refusal != nil {
		return nil, w.refuse(refusal)
	}
	return key, nil
}

// Put sets a key's state, and waits for the broker's answer. It never deletes: a nil value is refused.
func (w *Writer) Put(ctx context.Context, key, value []byte, headers ...kgo.RecordHeader) error {
	return w.send(ctx, &kgo.Record{Topic: w.topic, Key: key, Value: value, Headers: headers}, false)
}

// Delete writes a key's tombstone, and waits for the broker's answer. It is the caller's
// own decision on one key, so nothing is held or saved, as it is for a command's deletes.
func (w *Writer) Delete(ctx context.Context, key []byte, headers ...kgo.RecordHeader) error {
	return w.send(ctx, &kgo.Record{Topic: w.topic, Key: key, Headers: headers}, true)
}

// Refusals counts what was refused so far, by cause: null-key, ambiguous-key, off-pattern,
// undecodable-key, null-value, false-tombstone, undecodable-value, wrong-partition and unlike-contract.
func (w *Writer) Refusals() map[string]int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.refusals)
}

func (w *Writer) send(ctx context.Context, r *kgo.Record, deletes bool) error {
	partitions, err := w.partitions(ctx)
	if err != nil {
		return err
	}
	if err := w.check(r, deletes, partitions); err != nil {
		return err
	}
	if err := w.client.ProduceSync(ctx, r).FirstErr(); err != nil {
		return fmt.Errorf("topicguard: writing to %s: %w", w.topic, err)
	}
	return nil
}

func (w *Writer) check(r *kgo.Record, deletes bool, partitions int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	key, value := w.gate.Join(func(name string) (value []byte) {
		for _, h := range r.Headers {
			if h.Key == name {
				value = h.Value
			}
		}
		return value
	}, r.Key, r.Value)
	refusal := w.gate.Key(key)
	if refusal == nil && !deletes {
		refusal = w.gate.Value(value)
	}
	if refusal == nil && !w.places.agree(r, partitions) {
		refusal = &admit.Refusal{Cause: "wrong-partition", Reason: "the client's partitioner does not place this key as the contract's does"}
	}
	if refusal != nil {
		return w.refuse(refusal)
	}
	return nil
}

func (w *Writer) refuse(r *admit.Refusal) error {
	w.refusals[r.Cause]++
	return fmt.Errorf("%w: %s: %s", ErrRefused, r.Cause, r.Reason)
}
