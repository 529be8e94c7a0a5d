package drill

import (
	"context"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// replay folds the topic from its first offset.
func (r *run) replay(ctx context.Context) error {
	began := time.Now()
	defer r.o.meter("replaying "+r.topic.Name, func() (int64, int64) { return r.side.log.Done.Load(), r.side.log.Total.Load() })()
	if err := r.side.log.CatchUp(ctx, func(partition int32) replay.Sink {
		for int(partition) >= len(r.partitions) {
			r.partitions = append(r.partitions, r.newPartition())
		}
		p := r.partitions[partition]
		return replay.Sink{Gap: p.gap, Record: r.side.folder(func(record *replay.Record, e *fold.Entry) error {
			if p.record(record); r.side.only != nil && e != nil || record.Key == nil {
				return r.remark(record, e)
			}
			return nil
		})}
	}); err != nil {
		return err
	}
	if err := r.side.table.Settle(); err != nil {
		return err
	}
	r.figures.Seconds = max(time.Since(began)-r.side.log.Waited(), time.Millisecond).Round(time.Millisecond).Seconds()
	for p, end := range r.side.log.Ends {
		r.figures.EndOffsets[int32(p)] = end
	}
	for len(r.partitions) < len(r.side.log.Ends) {
		r.partitions = append(r.partitions, r.newPartition())
	}
	for _, p := range r.partitions {
		r.figures.Records += p.records
		r.figures.Tombstones += p.tombstones
		r.judge.Cleaned = r.judge.Cleaned || p.cleaned
	}
	moved := slices.ContainsFunc(r.side.log.Starts, func(start int64) bool { return start > 0 })
	r.judge.Retained = moved && topicconfig.Deletes(r.seen.Value(topicconfig.CleanupPolicy).Value)
	r.judge.Cleaned = r.judge.Cleaned || moved
	return nil
}

// scan reads the source once. A row that matches leaves only a mark in the table; the others become notes.
func (r *run) scan(ctx context.Context, rows *fold.Notes) error {
	defer r.o.meter("reading the source", func() (int64, int64) { return r.rowsRead.Load(), 0 })()
	var (
		batch = make([]fold.Note, 0, 64)
		keys  []byte // of the batch
	)
	match := func() error {
		r.side.table.Warm(batch)
		for _, n := range batch {
			if r.side.table.Match(n.ID, n.Digest) {
				continue
			} else if err := rows.Add(n); err != nil {
				return err
			}
		}
		batch, keys = batch[:0], keys[:0]
		return nil
	}
	err := r.truth.scan(ctx, func(n fold.Note) error {
		if n.ID == (fold.ID{}) {
			return r.found(compare.Problem{Cause: compare.Keyless}, finding.Example{Row: n.Row})
		}
		if r.sourceSum += fold.Share(n.ID, n.Digest); r.side.only != nil {
			r.tellRow(n)
		}
		keys = append(keys, n.Key...)
		n.Key, n.Value = keys[len(keys)-len(n.Key):], nil
		if batch = append(batch, n); len(batch) < cap(batch) {
			return nil
		}
		return match()
	})
	if err != nil {
		return err
	}
	return match()
}

// firstPass judges every key by its hashes, and returns those that need a closer look.
func (r *run) firstPass(ctx context.Context) (*suspects, error) {
	rows, next := fold.NewNotes(r.limits), r.newSuspects()
	defer rows.Close()
	if r.truth != nil {
		if err := r.scan(ctx, rows); err != nil {
			return next, sourceError{err}
		}
		r.figures.SourceKeys = new(int64)
	}
	var sum uint64
	err := r.side.table.Join(ctx, func(id fold.ID, copies []fold.Entry, notes []fold.Note) error {
		k, live := keyOf(copies, notes), false
		for _, e := range copies {
			r.partitions[e.Partition].copies++
			r.partitions[e.Partition].readable.see(e)
			if e.Is(fold.Matched) {
				k.Rows, k.Digest = k.Rows+1, k.Digest+e.Digest
			}
			if compare.IsLive(e) {
				live, sum = true, sum+fold.Share(id, e.Digest)
			}
		}
		if live {
			r.figures.Keys++
		}
		if k.Rows > 0 {
			*r.figures.SourceKeys++
		}
		if r.judge.Problems(k) == nil {
			return nil
		}
		return next.add(id, k, notes, r.judge.Mismatch(k).Cause != compare.None, versions{})
	}, rows)
	r.figures.Checksum, r.figures.Spilled, r.figures.Rechecked = fold.Checksum(sum), r.side.table.Spilled(), next.unsettled
	return next, err
}

func keyOf(copies []fold.Entry, notes []fold.Note) compare.Key {
	k := compare.Key{Copies: copies}
	for _, n := range notes {
		if n.Kind == rowNote {
			k.Rows, k.Digest = k.Rows+1, k.Digest+n.Digest
		}
	}
	return k
}
