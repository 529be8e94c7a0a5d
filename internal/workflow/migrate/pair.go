package migrate

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A pair is one new key, and all that the old side says of it.
type pair struct {
	id    fold.ID
	notes []fold.Note
	// cell is the new key as it stands; nil if it has no record.
	cell *cell
	// scattered means that it has records in another partition or spelling than publish would write.
	scattered bool
	// winner is the live old record whose value it should have; nil if there is none.
	winner   *record
	collided bool    // there were several, and no policy to choose by
	gone     *record // the latest old tombstone
	stray    bool    // an old key that it came from is live, and no longer maps
	// absent is the old record that publish copied to it, if that key now has no record and no tombstone.
	absent *record
}

func (p *pair) live() bool { return p.cell != nil && p.cell.live() }

// pairs visits each new key, and counts the new side.
func (r *run) pairs(ctx context.Context, s *survey, visit func(*pair) error, more ...*fold.Notes) error {
	return fold.Each(ctx, func(id fold.ID, _ []fold.Entry, notes []fold.Note) error {
		p := pair{id: id, notes: notes, stray: slices.ContainsFunc(notes, func(n fold.Note) bool { return n.Kind == strayNote })}
		if live := recordsOf(notes, liveNote); live != nil {
			s.counts.Expected++
			p.winner, p.collided = r.choose(live), len(live) > 1 && r.m.Collisions == contract.Fail
			if len(live) > 1 {
				s.counts.Collisions++
				s.problems.add(collision, r.example(*p.winner, oldSide))
			}
		}
		if gone := recordsOf(notes, goneNote); gone != nil {
			p.gone = new(slices.MaxFunc(gone, byTime))
		}
		r.place(&p, cellsOf(recordsOf(notes, recordNote)), len(s.newLog.Ends))
		if p.live() {
			p.absent = absentSource(notes, p.cell)
			s.counts.NewKeys++
		} else if p.cell != nil {
			s.counts.NewTombstones++
		}
		return visit(&p)
	}, append(more, s.byNew)...)
}

// place finds the cell that publish would write to. A value anywhere else is one that it could never replace.
func (r *run) place(p *pair, cells []cell, partitions int) {
	for i, c := range cells {
		if c.partition == r.placeNew(c.key, partitions) && (p.winner == nil || sameSpelling(c.key, p.winner.other)) && !p.live() {
			p.cell = &cells[i]
		} else if c.live() {
			p.scattered = true
		}
	}
	if p.scattered && p.cell == nil {
		p.cell = &cells[slices.IndexFunc(cells, func(c cell) bool { return c.live() })]
	}
}

func byTime(a, b record) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.partition, b.partition), cmp.Compare(a.offset, b.offset))
}

// choose applies the collision policy. Ties go to the latest record.
func (r *run) choose(old []record) *record {
	return new(slices.MaxFunc(old, func(a, b record) int {
		if r.m.Collisions == contract.HighestVersion {
			return cmp.Or(r.compareVersions(a.value, b.value), byTime(a, b))
		}
		return byTime(a, b)
	}))
}

// compareVersions is 0 unless both values have one.
func (r *run) compareVersions(a, b []byte) int {
	if r.m.Version() == "" {
		return 0
	}
	if x, y := r.values.Record(a), r.values.Record(b); x.HasVersion && y.HasVersion {
		return cmp.Compare(x.Version, y.Version)
	}
	return 0
}

// same compares two values by meaning, versions included. Nil is a delete.
func (r *run) same(a, b []byte) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return bytes.Equal(a, b) || r.values.Record(a) == r.values.Record(b)
}

// newer reports whether an old record is later than what a producer wrote under the
// new key, as when some instances do not write both yet. What a rollback wrote never is.
func (r *run) newer(old *record, c *cell) bool {
	return old != nil && old.by.speaksForProducer() && cmp.Or(r.compareVersions(old.value, c.value), cmp.Compare(old.time, c.time)) > 0
}

// wanted returns the value that the old side gives the new key, and the old record that says so, if any is left.
func (p *pair) wanted() ([]byte, *record) {
	if p.winner != nil {
		return p.winner.value, p.winner
	}
	return nil, p.gone
}

func (p *pair) value() []byte {
	if p.cell == nil {
		return nil
	}
	return p.cell.value
}

// ahead reports whether a producer has written the new key, and the old side has nothing later.
func (r *run) ahead(p *pair) bool {
	_, old := p.wanted()
	return p.cell != nil && p.cell.by.speaksForProducer() && !r.newer(old, p.cell)
}
