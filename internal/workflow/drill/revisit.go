package drill

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A wishlist is the records to read again. The table keeps only hashes, so that is how a key gets its name back.
type wishlist struct {
	filter fold.Filter
	// pages has, by partition, the runs of offsets that hold a wanted record. Nil reads everything.
	pages map[int32][]int64
	count int
}

const (
	pageBits = 8
	maxPages = 100_000
)

func placeID(partition int32, offset int64) fold.ID {
	const odd = 0x9e3779b97f4a7c15
	x := (uint64(offset)<<20 ^ uint64(partition)) * odd
	x = (x ^ x>>32) * odd
	return fold.ID{Hi: x ^ x>>29, Lo: x >> 24}
}

func (s *side) wishlist(records int64) *wishlist {
	return &wishlist{filter: fold.NewFilter(records, s.limits), pages: map[int32][]int64{}}
}

func (w *wishlist) add(e fold.Entry) {
	w.filter.Add(placeID(e.Partition, e.Offset))
	if w.count++; w.count > maxPages {
		w.pages = nil
	} else {
		w.pages[e.Partition] = append(w.pages[e.Partition], e.Offset>>pageBits)
	}
}

// addWithTimes also asks for the record's timesNote. Those wishes share the filter, under offsets that no record has.
func (w *wishlist) addWithTimes(e fold.Entry) {
	w.add(e)
	w.filter.Add(placeID(e.Partition, ^e.Offset))
}

func (w *wishlist) next(partition int32, from int64) int64 {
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

// fetch adds a recordNote for each wanted record that the log still has, and for a few others.
func (s *side) fetch(ctx context.Context, w *wishlist, out *fold.Notes) error {
	if w.count == 0 {
		return nil
	}
	for _, pages := range w.pages {
		slices.Sort(pages)
	}
	return s.log.Revisit(ctx, w.next, func(int32) replay.Sink {
		keys := s.keys.Clone()
		return replay.Sink{Record: func(r *replay.Record) error {
			if r.Key == nil || !w.filter.MayHave(placeID(r.Partition, r.Offset)) {
				return nil
			}
			s.join(r)
			identity, _ := keys.Record(r.Key)
			n := fold.Note{ID: fold.IDOf(identity), Kind: recordNote, Partition: r.Partition, Offset: r.Offset, Key: r.Key, Value: r.Value}
			if err := out.Add(n); err != nil || !w.filter.MayHave(placeID(r.Partition, ^r.Offset)) {
				return err
			}
			n.Kind, n.Key, n.Value = timesNote, nil, timesFrom(r).encode()
			return out.Add(n)
		}}
	})
}

// fetchNoted fetches the last record of every copy of the keys that have notes.
func (s *side) fetchNoted(ctx context.Context, noted, out *fold.Notes) error {
	w := s.wishlist(noted.Len())
	if err := s.table.JoinNoted(ctx, func(_ fold.ID, copies []fold.Entry, _ []fold.Note) error {
		for _, e := range copies {
			if len(copies) > 1 {
				w.addWithTimes(e)
			} else {
				w.add(e)
			}
		}
		return nil
	}, noted); err != nil {
		return err
	}
	return s.fetch(ctx, w, out)
}

// recordOf returns a copy's last record from among a key's notes, or nil.
func recordOf(notes []fold.Note, e *fold.Entry) *fold.Note {
	for i, n := range notes {
		if e != nil && n.Kind == recordNote && n.Partition == e.Partition && n.Offset == e.Offset {
			return &notes[i]
		}
	}
	return nil
}

// recordTimes are a record's timestamp and its delete horizon, in milliseconds.
type recordTimes struct{ written, horizon int64 }

func timesFrom(r *replay.Record) recordTimes { return recordTimes{r.Timestamp, r.Horizon} }

// expiry is the earliest time at which the cleaner may remove a tombstone. Its first pass sets the horizon.
func (t recordTimes) expiry(deleteRetention int64) int64 {
	if t.horizon != 0 {
		return t.horizon
	}
	return t.written + deleteRetention
}

func (t recordTimes) encode() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(t.written)), uint64(t.horizon))
}

// timesOf returns the times of a copy's last record from among a key's notes.
func timesOf(notes []fold.Note, e fold.Entry) (_ recordTimes, found bool) {
	for _, n := range notes {
		if n.Kind == timesNote && n.Partition == e.Partition && n.Offset == e.Offset {
			return recordTimes{int64(binary.BigEndian.Uint64(n.Value)), int64(binary.BigEndian.Uint64(n.Value[8:]))}, true
		}
	}
	return recordTimes{}, false
}
