package writegate

import (
	"bytes"
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A Batch is the changes that a command has decided on, so that they can be judged and shown first.
// It spills to disk, and is not safe for concurrent use.
type Batch struct {
	limit    Limit
	changes  *keytable.Spill[Change]
	replaced *keytable.Spill[[]byte] // as lines of an export
	tally    tally
	line     bytes.Buffer
	encode   func(export.Record) error // into line
}

// A tally counts a batch's changes.
type tally struct {
	changes  int64
	replaced int64 // those that replace a user's record
	// The replacing changes, by what they rest on. Deletes has every loss of state, the absent keys included.
	deletes, absent, moved int64
}

// NewBatch returns an empty batch for a topic with that limit. The state says how replaced records are saved. The caller closes it.
func NewBatch(limit Limit, state *contract.State, budget keytable.Budget) *Batch {
	b := &Batch{
		limit:    limit,
		changes:  keytable.NewSpill(budget, changeFields),
		replaced: keytable.NewSpill(budget, (*keytable.Codec).Bytes),
	}
	b.encode = export.NewWriter(&b.line, state, true)
	return b
}

// Close frees the batch.
func (b *Batch) Close() {
	b.changes.Close()
	b.replaced.Close()
}

// Len counts the changes.
func (b *Batch) Len() int64 { return b.tally.changes }

// Absent counts the changes that rest on a key's absence from the trusted side.
func (b *Batch) Absent() int64 { return b.tally.absent }

// Add copies a change in. It leaves out one that the topic would not accept, and returns a TooLarge.
// The changes of one key are written in the order in which they were added.
func (b *Batch) Add(c Change) error {
	if err := c.validate(); err != nil {
		return err
	}
	if err := b.limit.Accepts(c); err != nil {
		return err
	}
	id := keytable.IDOf(c.Key)
	if c.Replaces != nil {
		b.line.Reset()
		if err := b.encode(*c.Replaces); err != nil {
			return err
		}
		if err := b.replaced.Add(id, b.line.Bytes()); err != nil {
			return err
		}
	}
	b.tally.count(c)
	return b.changes.Add(id, c)
}

func (t *tally) count(c Change) {
	t.changes++
	if c.Replaces == nil {
		return
	}
	t.replaced++
	switch {
	case c.Reason == Moved:
		t.moved++
	case c.Reason == Absent:
		t.absent++
		t.deletes++
	case c.Value == nil:
		t.deletes++
	}
}

// changeFields lists what is sent of a change.
func changeFields(c *keytable.Codec, change *Change) {
	keytable.Int(c, &change.Partition)
	c.Bytes(&change.Key)
	c.Bytes(&change.Value)
	keytable.List(c, &change.Headers, HeaderFields)
}

// HeaderFields lists the fields of a record's header, for a spill.
func HeaderFields(c *keytable.Codec, h *kgo.RecordHeader) {
	c.String(&h.Key)
	c.Bytes(&h.Value)
}

// each visits every value of a spill. Its bytes are valid only during the visit.
func each[T any](ctx context.Context, spill *keytable.Spill[T], visit func(T) error) error {
	return keytable.Each(ctx, func(keytable.ID) error {
		for _, value := range spill.Values() {
			if err := visit(value); err != nil {
				return err
			}
		}
		return nil
	}, spill)
}
