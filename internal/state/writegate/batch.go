package writegate

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A Batch is the changes that a command has decided on, so that they can be judged and shown first.
// It spills to disk, and is not safe for concurrent use.
type Batch struct {
	limit  Limit
	notes  *fold.Notes
	tally  tally
	line   bytes.Buffer
	encode func(export.Record) error // into line
}

// A tally counts a batch's changes.
type tally struct {
	changes  int64
	replaced int64 // those that replace a user's record
	// The replacing changes, by what they rest on. Deletes has every loss of state, the absent keys included.
	deletes, absent, moved int64
}

// The kinds of note.
const (
	changeNote uint8 = iota
	replacedNote
)

// NewBatch returns an empty batch for a topic with that limit. The state says how replaced records are saved. The caller closes it.
func NewBatch(limit Limit, state *contract.State, memory fold.Limits) *Batch {
	b := &Batch{limit: limit, notes: fold.NewNotes(memory)}
	b.encode = export.NewWriter(&b.line, state, true)
	return b
}

// Close frees the batch.
func (b *Batch) Close() { b.notes.Close() }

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
	id := fold.IDOf(c.Key)
	if c.Replaces != nil {
		b.line.Reset()
		if err := b.encode(*c.Replaces); err != nil {
			return err
		}
		if err := b.notes.Add(fold.Note{ID: id, Kind: replacedNote, Offset: b.tally.changes, Value: b.line.Bytes()}); err != nil {
			return err
		}
	}
	b.tally.count(c)
	return b.notes.Add(fold.Note{ID: id, Kind: changeNote, Partition: c.Partition, Offset: b.tally.changes, Key: packKey(c), Value: c.Value})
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

func (b *Batch) each(ctx context.Context, kind uint8, visit func(fold.Note) error) error {
	return fold.Each(ctx, func(_ fold.ID, _ []fold.Entry, notes []fold.Note) error {
		for _, n := range notes {
			if n.Kind != kind {
				continue
			}
			if err := visit(n); err != nil {
				return err
			}
		}
		return nil
	}, b.notes)
}

// packKey puts a change's key and headers in one run of bytes, since a note has no place for headers.
func packKey(c Change) []byte {
	packed := appendBytes(make([]byte, 0, 256), c.Key)
	for _, h := range c.Headers {
		packed = appendBytes(packed, append([]byte{}, h.Key...))
		packed = appendBytes(packed, h.Value)
	}
	return packed
}

// changeOf returns the change in a note, with bytes of its own.
func changeOf(n fold.Note) Change {
	c := Change{Partition: n.Partition, Value: bytes.Clone(n.Value)}
	rest := bytes.Clone(n.Key)
	c.Key, rest = cutBytes(rest)
	for len(rest) > 0 {
		var name, value []byte
		name, rest = cutBytes(rest)
		value, rest = cutBytes(rest)
		c.Headers = append(c.Headers, kgo.RecordHeader{Key: string(name), Value: value})
	}
	return c
}

// appendBytes writes a length first, as Kafka does: -1 for nil.
func appendBytes(packed, piece []byte) []byte {
	if piece == nil {
		return binary.AppendVarint(packed, -1)
	}
	return append(binary.AppendVarint(packed, int64(len(piece))), piece...)
}

func cutBytes(packed []byte) (piece, rest []byte) {
	length, n := binary.Varint(packed)
	if length < 0 {
		return nil, packed[n:]
	}
	return packed[n:][:length], packed[n:][length:]
}
