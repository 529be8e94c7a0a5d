package drill

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// readableDeletes are the keys of one partition that were deleted long ago, and whose value is still in the log.
type readableDeletes struct {
	count int64
	first fold.Entry // the tombstone with the lowest offset
}

func (d *readableDeletes) see(e fold.Entry) {
	if !e.Is(fold.OldTombstone) || !e.Is(fold.HadValue) {
		return
	}
	if d.count == 0 || e.Offset < d.first.Offset {
		d.first = e
	}
	d.count++
}

// setting returns a topic's value, or Kafka's default if it is not known.
func setting(t *cluster.Topic, key string) string {
	if got := t.Value(key); got.Known {
		return got.Value
	}
	return topicconfig.Defaults()[key]
}

// readableFor returns how many milliseconds a deleted value may stay in the log, and the words for what says so.
func readableFor(t *cluster.Topic) (ms int64, bound string) {
	const week = 7 * 24 * 60 * 60 * 1000
	longest, _ := topicconfig.Int(setting(t, topicconfig.MaxCompactionLag))
	if longest < math.MaxInt64 {
		return min(longest, 1<<61), "max.compaction.lag.ms is " + units.Duration(longest)
	}
	segment, _ := topicconfig.Int(setting(t, topicconfig.SegmentAge))
	shortest, _ := topicconfig.Int(setting(t, topicconfig.MinCompactionLag))
	return min(max(min(segment, week), shortest), 1<<61), "max.compaction.lag.ms, which would bound that, is not set"
}

// oldDeletesEnd is the time before which a tombstone should have removed its value.
func (r *run) oldDeletesEnd() int64 {
	allowed, _ := readableFor(r.seen)
	return time.Now().UnixMilli() - allowed - r.topic.State.Gates.CleanerLag.Milliseconds()
}

// judgeReadable reads the oldest of those tombstones again, since the table keeps no times.
func (r *run) judgeReadable(ctx context.Context) error {
	if !r.o.Rules.Has(rules.DrillCleanerLag) || !topicconfig.Compacts(r.seen.Value(topicconfig.CleanupPolicy).Value) {
		return nil
	}
	f := finding.Finding{Cause: rules.CauseValueReadable, Certainty: "proven"}
	wanted := r.side.wishlist(int64(len(r.partitions)))
	var firsts []fold.Entry
	for id, p := range r.partitions {
		if p.readable.count > 0 {
			f.Partitions, f.Count = append(f.Partitions, int32(id)), f.Count+p.readable.count
			firsts = append(firsts, p.readable.first)
			wanted.addWithTimes(p.readable.first)
		}
	}
	if f.Count == 0 {
		return nil
	}
	records := fold.NewNotes(r.limits)
	defer records.Close()
	if err := r.side.fetch(ctx, wanted, records); err != nil {
		return err
	}
	oldest := r.oldDeletesEnd()
	err := fold.Each(ctx, func(_ fold.ID, _ []fold.Entry, notes []fold.Note) error {
		for _, e := range firsts {
			if times, found := timesOf(notes, e); found {
				oldest = min(oldest, times.written)
			}
		}
		return nil
	}, records)
	for _, e := range firsts[:min(len(firsts), 5)] {
		f.Examples = append(f.Examples, finding.Example{Partition: new(e.Partition), Offset: new(e.Offset)})
	}
	_, bound := readableFor(r.seen)
	f.Message = fmt.Sprintf("%s: deleted up to %s ago, and the value is still readable in %s; %s", phrase.Count(f.Count, "key"),
		units.RoughDuration(time.Now().UnixMilli()-oldest), phrase.Partitions(f.Partitions), bound)
	r.add(rules.DrillCleanerLag, f)
	return err
}
