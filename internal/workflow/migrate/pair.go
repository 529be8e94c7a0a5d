package migrate

import (
	"cmp"
	"context"
	"slices"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A pair is one new key, and all that the old side says of it. It is valid only during its visit.
type pair struct {
	id keytable.ID
	// cell is the new key as it stands; nil if it has no record.
	cell *cell
	// scattered means that it has records in another partition or spelling than publish would write.
	scattered bool

	olds      [strayOld + 1][]oldRecord // by state, and then by position
	winner    *oldRecord                // the live one whose value it should have; nil if there is none
	collided  bool                      // there were several, and no policy to choose by
	tombstone *oldRecord                // the latest deleted one
	// absent is the old key that publish copied to it, if that now has no record and no tombstone.
	absent *absentKey
	// unusedRows are the mapping's rows for it whose old key has no record. Only a rollback has them.
	unusedRows []mappingRow
	// latest is the highest timestamp on either side.
	latest int64
}

// pairs visits each new key of a translated survey, and counts the new side. More spills may join in.
func (s *survey) pairs(ctx context.Context, j judge, visit func(*pair) error, more ...keytable.Spilled) error {
	by := s.byNew
	var p pair
	return keytable.Each(ctx, func(id keytable.ID) error {
		p = pair{id: id, unusedRows: by.rows.Values()}
		p.setOlds(by.olds.Values(), j)
		p.setCell(mergeLog(by.cells.Values()), s.newPartitionOf)
		p.setAbsent(by.absent.Values())
		s.count(&p)
		return visit(&p)
	}, append(more, by.cells, by.olds, by.absent, by.rows)...)
}

func (s *survey) count(p *pair) {
	if p.winner != nil {
		s.counts.Expected++
	}
	if len(p.olds[liveOld]) > 1 {
		s.counts.Collisions++
		s.problems.addPair(collision, p)
	}
	if p.live() {
		s.counts.NewKeys++
	} else if p.cell != nil {
		s.counts.NewTombstones++
	}
}

func (p *pair) setOlds(olds []oldRecord, j judge) {
	slices.SortStableFunc(olds, func(a, b oldRecord) int { return cmp.Or(cmp.Compare(a.state, b.state), a.compare(b.position)) })
	for i, old := range olds {
		first := i - len(p.olds[old.state])
		p.olds[old.state] = olds[first : i+1]
		p.latest = max(p.latest, old.time)
	}
	if live := p.olds[liveOld]; live != nil {
		p.winner = j.choose(live)
		p.collided = len(live) > 1 && j.collisions == contract.Fail
	}
	if deleted := p.olds[deletedOld]; deleted != nil {
		p.tombstone = new(slices.MaxFunc(deleted, byTime))
	}
}

// setCell finds the cell that publish would write to. A value anywhere else is one that it could never replace.
func (p *pair) setCell(cells []cell, partitionOf func(key []byte) int32) {
	for i, c := range cells {
		p.latest = max(p.latest, c.latest)
		isTarget := c.partition == partitionOf(c.key) && (p.winner == nil || sameSpelling(c.key, p.winner.newKey))
		if isTarget && !p.live() {
			p.cell = &cells[i]
		} else if c.live() {
			p.scattered = true
		}
	}
	if p.scattered && p.cell == nil {
		p.cell = &cells[slices.IndexFunc(cells, cell.live)]
	}
}

func (p *pair) setAbsent(keys []absentKey) {
	if !p.isCopy() {
		return
	}
	for i, key := range keys { // one old key's are in the order of their origins
		if key.id == p.cell.copiedFrom {
			p.absent = &keys[i]
		}
	}
}

func (p *pair) live() bool { return p.cell != nil && p.cell.live() }

// isCopy reports whether the new key has a value that publish wrote.
func (p *pair) isCopy() bool { return p.live() && p.cell.by == byPublish }

// byProducer reports whether the new key is as a producer left it.
func (p *pair) byProducer() bool { return p.cell != nil && p.cell.by.speaksForProducer() }

func (p *pair) value() []byte {
	if p.cell == nil {
		return nil
	}
	return p.cell.value
}

// origin returns the old record that says what the new key should be, if any is left.
func (p *pair) origin() *oldRecord { return cmp.Or(p.winner, p.tombstone) }

// wanted returns the value that the old side gives the new key.
func (p *pair) wanted() []byte {
	if p.winner == nil {
		return nil
	}
	return p.winner.value
}

// onlyStray reports whether all the live old keys that it came from have left the mapping.
func (p *pair) onlyStray() bool { return p.winner == nil && p.olds[strayOld] != nil }

// renamed reports whether publish wrote the new key for another old key than the one that gives it its value now.
func (p *pair) renamed() bool {
	return p.winner != nil && p.isCopy() && p.cell.copiedFrom != p.winner.id
}

// restsOnAbsence reports whether the new key differs only because its old key has no record: no other old key has a later value for it.
func (p *pair) restsOnAbsence() bool {
	return p.absent != nil && (p.winner == nil || p.winner.time <= p.cell.time)
}

// fingerprint changes with every record on either side. It goes by time, since the cleaner may remove records meanwhile.
func (p *pair) fingerprint() int64 {
	if p.cell == nil {
		return p.latest
	}
	return p.latest + p.cell.offset
}
