package drill

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

const maxRounds = 5

// suspects are the keys that are not yet cleared or convicted. Each has a
// suspectNote, whose Digest and Offset stand for what the source and the topic
// last said, whose Partition counts its rows, whose Key and Row are its row's,
// and whose Value has its versions.
type suspects struct {
	*fold.Notes
	unsettled int64 // those on which the two sides disagree, which time may heal
	thorough  bool
}

func (r *run) newSuspects() *suspects { return &suspects{Notes: fold.NewNotes(r.limits)} }

func (s *suspects) add(id fold.ID, k compare.Key, notes []fold.Note, mismatch bool, v versions) error {
	n := fold.Note{ID: id, Kind: suspectNote, Partition: int32(k.Rows), Digest: k.Digest, Offset: position(k.Copies), Value: v.encode()}
	for _, known := range notes {
		if known.Kind == suspectNote || known.Kind == rowNote {
			n.Row = max(n.Row, known.Row)
			if len(known.Key) > 0 {
				n.Key = known.Key
			}
		}
	}
	if mismatch {
		s.unsettled++
	}
	return s.Add(n)
}

// position rises with every new record of a key.
func position(copies []fold.Entry) (sum int64) {
	for _, e := range copies {
		sum += e.Offset + 1
	}
	return sum
}

// identity returns a key's identity from its notes, or nil if none of them names it.
func (r *run) identity(notes []fold.Note) []byte {
	for _, n := range notes {
		if n.Kind == recordNote {
			identity, _ := r.keys.Record(n.Key)
			return slices.Clone(identity)
		}
		if len(n.Key) > 0 || n.Kind == rowNote && n.Partition < 0 {
			return append([]byte{}, n.Key...)
		}
	}
	return nil
}

// recheck looks again at the suspects until each is cleared or convicted, or the rounds are used up.
func (r *run) recheck(ctx context.Context, s *suspects, replayed time.Time) (err error) {
	defer func() { s.Close() }()
	// Digests cannot tell that the cell 1.50 spells 1.5, so a file without types
	// first gets a round with no wait, which can only clear keys. Others clear such keys in the next.
	if r.untyped && s.Len() > 0 {
		s, err = r.round(ctx, s, 0)
		r.figures.Rechecked = s.unsettled
	}
	if err == nil && r.truth != nil {
		s, err = r.suspectBusy(ctx, s, replayed)
	}
	for number := 1; err == nil && s.Len() > 0; number++ {
		s, err = r.round(ctx, s, number)
	}
	r.figures.InFlight = r.restless.inFlight.count
	r.figures.SeenInPassing = r.restless.inPassing.count + r.restless.atVersion.count
	return err
}

// round looks at each suspect once, closes them, and returns those that are left.
func (r *run) round(ctx context.Context, s *suspects, number int) (*suspects, error) {
	next, records, rows := r.newSuspects(), fold.NewNotes(r.limits), fold.NewNotes(r.limits)
	defer s.Close()
	defer records.Close()
	defer rows.Close()
	q := question{suspects: s.Notes, records: records, filter: fold.NewFilter(s.Len(), r.limits), thorough: s.thorough}
	err := fold.Each(ctx, func(id fold.ID, _ []fold.Entry, _ []fold.Note) error { q.filter.Add(id); return nil }, s.Notes)
	settled := number > 0 && s.unsettled > 0
	if err == nil && settled {
		r.o.progress(fmt.Sprintf("%s: rechecking %s in %s", r.topic.Name, phrase.Count(s.unsettled, "key"), units.RoughDuration(r.o.Settle.Milliseconds())))
		retry.Sleep(ctx, r.o.Settle)
		err = r.tail(ctx, q.filter.MayHave, rows)
	}
	if err == nil {
		err = r.side.fetchNoted(ctx, s.Notes, records)
	}
	if err == nil && r.truth != nil {
		if err = r.truth.ask(ctx, q, rows); err != nil {
			err = sourceError{err}
		}
	}
	if err != nil {
		return next, err
	}
	return next, r.side.table.JoinNoted(ctx, func(id fold.ID, copies []fold.Entry, notes []fold.Note) error {
		if notes[0].Kind != suspectNote {
			return nil // a filter let it through
		}
		return r.decide(look{id: id, key: keyOf(copies, notes), notes: notes, round: number, settled: settled, thorough: q.thorough}, next)
	}, s.Notes, records, rows)
}

// tail folds what the topic has gained, and notes each state that a wanted key passes through.
func (r *run) tail(ctx context.Context, wanted func(fold.ID) bool, out *fold.Notes) error {
	return r.side.log.CatchUp(ctx, r.side.sinks(func(_ *replay.Record, e *fold.Entry) error {
		if e == nil || !wanted(e.ID) {
			return nil
		}
		return out.Add(passing(*e))
	}))
}
