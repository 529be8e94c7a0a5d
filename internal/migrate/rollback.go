package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/report"
)

// A restorer plans the old keys of one new key.
type restorer struct {
	*run
	s *survey
	b *batch
	p *pair
}

// put plans to give an old key the value of origin.
func (x restorer) put(old, origin record) error {
	return x.b.add(idOf(x.oldKeys, old.key), byRollback, old.key, old.partition, origin)
}

// behind reports whether an old record must make way for what a producer has written under the new key.
func (x restorer) behind(old record) bool {
	return x.p.cell.by.speaksForProducer() && !x.newer(&old, x.p.cell) && !x.same(old.value, x.p.value())
}

func (x restorer) restore() error {
	live, erased, strays := recordsOf(x.p.notes, liveNote), recordsOf(x.p.notes, erasedNote), recordsOf(x.p.notes, strayNote)
	switch {
	case x.p.scattered:
		x.s.problems.add(scattered, x.example(x.p.cell.record, newSide))
		return nil
	case x.p.cell == nil:
		// Never published, or deleted so long ago that the tombstone is gone. That is not for guessing.
		if x.p.winner != nil && x.ledger.Cutover != nil {
			x.s.problems.add(missingNew, x.example(*x.p.winner, oldSide))
		}
		return nil
	case !x.p.live():
		return x.erase(append(live, strays...))
	case len(live)+len(erased) == 0:
		return x.create(strays)
	}
	// The key that gave the new one its value takes its changes. Those that lost a collision get back what they had.
	winner := x.choose(append(slices.Clone(live), erased...))
	isWinner := func(old record) bool { return old.partition == winner.partition && old.offset == winner.offset }
	var err error
	if slices.ContainsFunc(erased, isWinner) || x.behind(*winner) {
		err = x.put(*winner, x.p.cell.record)
	}
	for _, old := range erased {
		if old.value != nil && !isWinner(old) {
			err = errors.Join(err, x.put(old, old))
		}
	}
	return err
}

func (x restorer) erase(olds []record) (err error) {
	tombstone := record{partition: x.p.cell.partition, offset: x.p.cell.offset}
	for _, old := range olds {
		if x.p.cell.by.speaksForProducer() && !x.newer(&old, x.p.cell) {
			if old.linked {
				x.s.problems.forget(notInMapping) // it is deleted, and so needs no mapping
			}
			err = errors.Join(err, x.put(old, tombstone))
		}
	}
	return err
}

// create gives a new key the old one that only the mapping knows. The strays are then its earlier names.
func (x restorer) create(strays []record) error {
	heirs := recordsOf(x.p.notes, unbornNote)
	for i := range heirs {
		heirs[i].partition = x.placeOld(heirs[i].key, len(x.s.oldLog.Ends))
	}
	deletedLast := x.p.gone != nil && !x.behind(*x.p.gone)
	// Before retire, only a delete can have taken away the old key that publish copied.
	orphaned := x.p.cell.by == byPublish && x.ledger.Retire == nil
	if strays == nil && (deletedLast || orphaned) {
		return nil
	}
	if heirs == nil && strays == nil {
		heirs = slices.DeleteFunc(recordsOf(x.p.notes, goneNote), func(old record) bool { return old.linked })
	}
	switch {
	case len(heirs) == 0 || heirs[0].key == nil:
		x.s.problems.add(noOldKey, x.example(x.p.cell.record, newSide))
	case len(heirs) > 1:
		x.s.problems.add(severalOldKeys, x.example(x.p.cell.record, newSide))
	default:
		return errors.Join(x.put(heirs[0], x.p.cell.record), x.erase(strays))
	}
	return nil
}

func (r *run) rollback(ctx context.Context) error {
	r.reversing, r.result.Writes = true, new(report.Writes)
	b := r.newBatch()
	defer b.Close()
	s, err := r.survey(ctx, func(c cell, _ string) error {
		if c.overtaken {
			return b.reemit(idOf(r.oldKeys, c.key), c)
		}
		return nil
	})
	defer s.close()
	if err == nil {
		err = r.pairs(ctx, s, func(p *pair) error { return restorer{r, s, b, p}.restore() })
	}
	if err != nil {
		return err
	}
	r.result.Counts = &s.counts
	delete(s.problems, collision) // old keys may share a new one
	if r.tell(s.problems); b.Total() > 0 {
		if err := r.confirm(fmt.Sprintf("Write %s to %s?", b.Writes, r.m.From)); err != nil {
			return err
		}
	}
	if err := r.write(ctx, s.oldLog, r.oldKeys, b); err != nil {
		return err
	}
	// Whatever was proved or attested was so for the way forward.
	return r.remember(func(l *ledger) { l.RolledBack, l.Cutover, l.Attested = time.Now().UTC(), nil, nil })
}
