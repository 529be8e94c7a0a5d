package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// write sends a record of the probe's own, and returns its offset.
func (r *run) write(ctx context.Context, at place, value []byte) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// A record that gets no answer may still land.
	wasDirty := r.dirty
	r.dirty = r.dirty || value != nil
	offset, err := r.send(ctx, entry{place: at, value: value, headers: r.schemaHeaders(at, value)}, mark)
	if err == nil && at == r.home {
		r.dirty, r.deleted = value != nil, value == nil
	} else if kafka.Denied(err) {
		r.dirty = wasDirty
	}
	if r.deleted = r.deleted && !r.dirty; err != nil {
		return 0, fmt.Errorf("writing: %s", kafka.Explain(err))
	}
	return offset, nil
}

// schemaHeaders returns the headers that name a record's schemas, where its bytes do not.
func (r *run) schemaHeaders(at place, value []byte) (headers []kgo.RecordHeader) {
	if at != r.home { // a leftover keeps its own
		headers = slices.DeleteFunc(slices.Clone(r.live.last[at].headers), func(h kgo.RecordHeader) bool { return h.Key != framing.KeyHeader })
	} else if id, _ := r.keys.Split(r.key); id != nil {
		headers = append(headers, kgo.RecordHeader{Key: framing.KeyHeader, Value: id})
	}
	if id, _ := r.values.Split(value); id != nil {
		headers = append(headers, kgo.RecordHeader{Key: framing.ValueHeader, Value: id})
	}
	return headers
}

// send passes a record through the gate, which refuses it if the live reader has seen a producer's value in its place.
func (r *run) send(ctx context.Context, e entry, markedAs string) (int64, error) {
	_, value := r.values.Split(e.value)
	change := writegate.Change{
		Partition: e.partition, Key: []byte(e.key), Value: value,
		Headers: append(e.headers, kgo.RecordHeader{Key: replay.MarkHeader, Value: []byte(markedAs)}),
	}
	if last := r.live.last[e.place]; last.own || last.value == nil {
		change.Own = true
	} else {
		change.Replaces = &export.Record{Key: change.Key, Value: last.value, Partition: last.partition, Offset: last.offset}
	}
	receipt, err := r.gate.WriteOne(ctx, r.log, change)
	if err != nil {
		return 0, err
	}
	return receipt.Offset(e.partition), nil
}

// sweep deletes what a killed probe left in other places.
func (r *run) sweep(ctx context.Context) error {
	for _, e := range r.leftovers() {
		if _, err := r.write(ctx, e.place, nil); err != nil {
			return err
		}
	}
	_, err := r.log.Advance(ctx, r.sinks(r.live))
	if err == nil && len(r.live.foreign) > 0 {
		return errShared
	}
	return err
}

// leave deletes the key however the probe ended, unless it has become somebody's.
func (r *run) leave(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	r.glance(ctx)
	var err error
	if r.dirty && r.live.foreign[r.home].value == nil {
		if _, err = r.write(ctx, r.home, nil); err == nil {
			r.o.Progress("the probe stopped early, and deleted its key")
			r.glance(ctx)
		}
	}
	if theirs := r.live.foreign[r.home]; theirs.value != nil {
		r.deleted = false
		return r.restore(ctx, theirs)
	}
	if err != nil {
		err = fmt.Errorf("the probe's key may still be live, until a probe runs again: %w", err)
		r.o.Progress(err.Error()) // an interrupted command prints no report
	}
	return err
}

// glance reads on if it can do so quickly: the tombstone must go out before an interrupted process is killed.
func (r *run) glance(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, min(r.k.Timeout, 5*time.Second))
	defer cancel()
	_ = r.gate.Flush(ctx) // an interrupted write may still be on its way
	_, _ = r.log.Advance(ctx, r.sinks(r.live))
}

// restore puts back a producer's record if the probe overtook it. Kafka has no compare-and-set to prevent that.
func (r *run) restore(ctx context.Context, theirs entry) error {
	outcome := "it is left as it is"
	if r.live.last[r.home].own {
		outcome = "the probe overtook it, and has written it again"
		if _, err := r.send(ctx, theirs, markRestored); err != nil {
			outcome = "the probe overtook it and could not write it again, so publish it anew: " + kafka.Explain(err)
		}
	}
	message := fmt.Sprintf("a producer wrote the key during the probe, at partition %d offset %d; %s", theirs.partition, theirs.offset, outcome)
	r.o.Progress(message)
	return errors.New(message)
}
