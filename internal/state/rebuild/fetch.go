package rebuild

import (
	"context"
	"slices"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// Wanted is the records to read again. The table keeps only hashes, so that is how a key gets its name back.
type Wanted struct {
	filter keytable.Filter
	// pages has, by partition, the runs of offsets that hold a wanted record. Nil reads everything.
	pages map[int32][]int64
	count int
}

const (
	pageBits = 8
	maxPages = 100_000
)

func placeID(partition int32, offset int64) keytable.ID {
	const odd = 0x9e3779b97f4a7c15
	x := (uint64(offset)<<20 ^ uint64(partition)) * odd
	x = (x ^ x>>32) * odd
	return keytable.ID{Hi: x ^ x>>29, Lo: x >> 24}
}

// Want returns an empty list, with room for about so many records.
func (t *Topic) Want(records int64) *Wanted {
	return &Wanted{filter: keytable.NewFilter(records, t.budget), pages: map[int32][]int64{}}
}

// Add asks for the last record of a copy.
func (w *Wanted) Add(e keytable.Entry) {
	w.filter.Add(placeID(e.Partition, e.Offset))
	w.count++
	if w.count > maxPages {
		w.pages = nil
	} else {
		w.pages[e.Partition] = append(w.pages[e.Partition], e.Offset>>pageBits)
	}
}

func (w *Wanted) next(partition int32, from int64) int64 {
	if w.pages == nil {
		return from
	}
	pages := w.pages[partition]
	i, _ := slices.BinarySearch(pages, from>>pageBits)
	if i == len(pages) {
		return 1 << 62
	}
	return max(from, pages[i]<<pageBits)
}

// Records are those that were read again, by key. Of an Entry they have only the partition and the offset.
type Records struct{ *keytable.Spill[compare.Copy] }

// NewRecords returns none. The caller closes them.
func NewRecords(budget keytable.Budget) Records {
	return Records{keytable.NewSpill(budget, compare.CopyFields)}
}

// Copy returns a copy of the key that a join is visiting, with its record if that was read.
func (r Records) Copy(e keytable.Entry) compare.Copy {
	for _, c := range r.Values() {
		if c.Partition == e.Partition && c.Offset == e.Offset {
			c.Entry = e
			return c
		}
	}
	return compare.Copy{Entry: e}
}

// Fetch adds each wanted record that the log still has to out, and a few others.
func (t *Topic) Fetch(ctx context.Context, w *Wanted, out Records) error {
	if w.count == 0 {
		return nil
	}
	for _, pages := range w.pages {
		slices.Sort(pages)
	}
	return t.Log.Revisit(ctx, w.next, func(int32) replay.Sink {
		keys := t.reading.Keys.Clone()
		return replay.Sink{Record: func(r *replay.Record) error {
			if r.Key == nil || !w.filter.MayHave(placeID(r.Partition, r.Offset)) {
				return nil
			}
			t.reading.joinHeaders(r)
			identity, _ := keys.Record(r.Key)
			c := compare.Copy{Key: r.Key, Value: r.Value, Written: r.Timestamp, Horizon: r.Horizon}
			c.Partition, c.Offset = r.Partition, r.Offset
			for _, h := range r.Headers {
				c.Headers = append(c.Headers, h)
			}
			return out.Add(keytable.IDOf(identity), c)
		}}
	})
}

// FetchKeys fetches the last record of every copy of some keys.
func (t *Topic) FetchKeys(ctx context.Context, keys keytable.Spilled, out Records) error {
	w := t.Want(keys.Len())
	err := t.Table.JoinSpilled(ctx, func(_ keytable.ID, copies []keytable.Entry) error {
		for _, e := range copies {
			w.Add(e)
		}
		return nil
	}, keys)
	if err != nil {
		return err
	}
	return t.Fetch(ctx, w, out)
}
