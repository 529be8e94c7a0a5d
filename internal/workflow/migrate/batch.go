package migrate

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/fold"
	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A destination is the side that a step writes to, and how its records are made.
type destination struct {
	log           *replay.Log
	state         *contract.State
	limit         writegate.Limit
	keys, oldKeys *decode.Keys
	values        *decode.Values
	marks         marks
	memory        fold.Limits
	showData      bool
}

func (r *run) destination(s *survey, to side) destination {
	d := destination{
		log: s.oldLog, state: r.m.Old, keys: r.oldKeys,
		oldKeys: r.oldKeys, values: r.values, marks: r.marks, memory: r.limits, showData: r.o.ShowData,
	}
	if to == newSide {
		d.log, d.state, d.keys = s.newLog, r.m.New, r.newKeys
	}
	d.limit = writegate.LimitOf(r.snapshot.Topic(d.log.Topic))
	return d
}

// A write gives a key the value of origin.
type write struct {
	by        author
	key       []byte
	partition int32
	origin    record
	// replaces is the live record to save first, if there is one, and reason why it may go.
	replaces *record
	reason   writegate.Reason
}

func (d destination) change(w write) writegate.Change {
	var old *fold.ID
	if w.by == byPublish && w.origin.key != nil {
		old = new(idOf(d.oldKeys, w.origin.key))
	}
	c := writegate.Change{
		Partition: w.partition, Headers: d.marks.headers(w.by, d.log.Ends[w.partition], &w.origin, old),
		Reason: w.reason, Own: w.by == byReemit,
	}
	schemaID, key := d.keys.Split(w.key)
	if schemaID != nil && w.by != byReemit {
		c.Headers = append(c.Headers, kgo.RecordHeader{Key: framing.KeyHeader, Value: schemaID})
	}
	c.Key = key
	_, c.Value = d.values.Split(w.origin.value) // its header is among those that are carried over
	if w.replaces != nil {
		c.Replaces = d.exported(w.replaces)
	}
	return c
}

func (d destination) exported(rec *record) *export.Record {
	saved := &export.Record{Partition: rec.partition, Offset: rec.offset, Timestamp: rec.time}
	_, saved.Key = d.keys.Split(rec.key)
	_, saved.Value = d.values.Split(rec.value)
	for _, h := range rec.unpackHeaders() {
		saved.Headers = append(saved.Headers, export.Header(h))
	}
	return saved
}

// A batch is the records that a step has decided to write, so that they can be counted and shown first.
type batch struct {
	destination
	changes *writegate.Batch
	outcome.Writes
	leftOut oversized
}

func newBatch(d destination) *batch {
	return &batch{destination: d, changes: writegate.NewBatch(d.limit, d.state, keytable.Budget{Spill: d.memory.Spool / 2, Join: d.memory.Join})}
}

func (b *batch) close() { b.changes.Close() }

// add plans a write. One that is too large for the topic is noted and left out, so that the others go ahead.
func (b *batch) add(w write) error {
	err := b.changes.Add(b.change(w))
	switch {
	case err != nil:
		return b.leftOut.note(err, b.destination, w)
	case w.by == byReemit:
		b.Reemitted++
	case w.origin.value == nil:
		b.Tombstones++
	default:
		b.Values++
	}
	return nil
}

func (b *batch) reemit(c cell) error {
	return b.add(write{by: byReemit, key: c.key, partition: c.partition, origin: c.record})
}

// oversized counts the records that a topic would not accept.
type oversized struct {
	problem
	largest writegate.TooLarge
}

// note counts a write if the error is that it is too large, and returns any other error.
func (o *oversized) note(err error, d destination, w write) error {
	var tooLarge writegate.TooLarge
	if !errors.As(err, &tooLarge) {
		return err
	}
	if tooLarge.Need > o.largest.Need {
		o.largest = tooLarge
	}
	o.add(func() finding.Example {
		e := finding.Example{Partition: new(w.origin.partition), Offset: new(w.origin.offset)}
		if d.showData {
			e.Key = new(d.keys.Show(w.key))
		}
		return e
	})
	return nil
}

// headerGrowth is room for the offsets in a record's headers to gain digits before it is written.
const headerGrowth = 64

func (o *oversized) finding(topic, cause, outcome string) finding.Finding {
	limit, need := o.largest.Limit, o.largest.Need+headerGrowth
	return finding.Finding{
		Topic: topic, Key: limit.Key, Cause: cause, Count: o.count, Examples: o.examples, Want: fmt.Sprint(need), Got: fmt.Sprint(limit.Bytes),
		Message: fmt.Sprintf("%s %s: with the migration's headers, %s", phrase.Count(o.count, "key"), outcome, o.largest),
		Fix:     fmt.Sprintf("Declare `%s: %d` or more on %s, apply it, and run the step again.", limit.Key, need, topic),
	}
}
