package migrate

import (
	"bytes"
	"cmp"
	"time"

	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// decide adds what one new key needs to the batch.
func (r *run) decide(s *survey, p *pair, b *batch) error {
	value, old := p.wanted()
	s.contested = s.contested || p.cell != nil && p.cell.by.speaksForProducer()
	switch {
	case p.scattered:
		s.problems.add(scattered, r.example(p.cell.record, newSide))
		return nil
	case p.cell != nil && p.cell.overtaken:
		return b.reemit(*p.cell)
	case p.collided, r.same(value, p.value()) && !r.renamed(p), value == nil && p.stray:
		return nil
	case r.ahead(p):
		s.ahead++
		return nil
	case p.cell == nil && r.mayBePurged(*old):
		s.problems.add(notCreated, r.example(*old, oldSide))
		return nil
	case value == nil && p.cell.by.speaksForProducer() && s.counts.Unmapped > 0:
		s.problems.add(withheld, r.example(p.cell.record, newSide))
		return nil
	}
	w := write{by: byPublish, reason: writegate.Stated}
	if value == nil {
		w.key, w.partition = p.cell.key, p.cell.partition
		w.origin = record{partition: p.cell.partition, offset: p.cell.offset}
	} else {
		w.key, w.partition = old.other, r.placeNew(old.other, len(s.newLog.Ends))
	}
	if old != nil {
		w.origin = *old
	}
	// A copy that publish made is not worth saving when its own old key has a later value.
	isUpdate := value != nil && p.live() && p.cell.by == byPublish && !r.renamed(p)
	if p.live() && !isUpdate && !r.same(value, p.value()) {
		w.replaces = &p.cell.record
	}
	if w.replaces != nil && p.restsOnAbsence() {
		w.reason = writegate.Absent
		s.absence.add(*p.absent, s.oldLog)
	}
	return b.add(w)
}

// renamed reports whether publish wrote the new key for another old key than the one that gives it its value now.
func (r *run) renamed(p *pair) bool {
	return p.winner != nil && p.live() && p.cell.by == byPublish && !bytes.Equal(p.cell.other, idBytes(idOf(r.oldKeys, p.winner.key)))
}

// mayBePurged reports whether a new key without any record may have had one, and a tombstone that is gone.
func (r *run) mayBePurged(old record) bool {
	c := r.ledger.Cutover
	return c != nil && !c.after(old) && (c.Carried || r.outlived(c))
}

// outlived reports whether tombstones that producers wrote since the first cutover can have expired.
func (r *run) outlived(c *cutover) bool {
	keep, known := topicconfig.Int(r.snapshot.Topic(r.m.To).Value(topicconfig.DeleteRetention).Value)
	return known && time.Since(cmp.Or(c.First, c.Time)).Milliseconds() > keep
}
