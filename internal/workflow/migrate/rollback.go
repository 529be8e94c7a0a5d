package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A restorer plans the old keys of one new key.
type restorer struct {
	*run
	s *survey
	b *batch
	p *pair
	// newTopicLoses says that retention works on the new topic.
	newTopicLoses bool
}

// revive plans to give an old key that is not live the value of origin.
func (x restorer) revive(old, origin record) error {
	return x.b.add(write{by: byRollback, key: old.key, partition: old.partition, origin: origin})
}

// replace does the same for a live one.
func (x restorer) replace(old, origin record) error {
	return x.b.add(write{by: byRollback, key: old.key, partition: old.partition, origin: origin, replaces: &old, reason: writegate.Stated})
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
		if erased != nil && (x.newTopicLoses || hasLostRecords(x.s.newLog)) {
			x.s.problems.add(notRestored, x.example(erased[0], oldSide))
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
	if slices.ContainsFunc(erased, isWinner) {
		err = x.revive(*winner, x.p.cell.record)
	} else if x.behind(*winner) {
		err = x.replace(*winner, x.p.cell.record)
	}
	for _, old := range erased {
		if old.value != nil && !isWinner(old) {
			err = errors.Join(err, x.revive(old, old))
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
			err = errors.Join(err, x.replace(old, tombstone))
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
	orphaned := x.p.cell.by == byPublish && x.ledger.Retire == nil && !x.s.retired.Load()
	if strays == nil && (deletedLast || orphaned) {
		if x.p.absent != nil {
			x.s.absence.add(*x.p.absent, x.s.oldLog)
		}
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
		x.s.doubts.add(unpackFlaw(heirs[0].value), heirs[0].key)
		return errors.Join(x.revive(heirs[0], x.p.cell.record), x.erase(strays))
	}
	return nil
}

func (r *run) rollback(ctx context.Context) error {
	r.reversing, r.result.Writes = true, new(outcome.Writes)
	s := r.newSurvey()
	defer s.close()
	b := newBatch(r.destination(s, oldSide))
	defer b.close()
	err := r.survey(ctx, s, func(c cell, _ string) error {
		if c.overtaken {
			return b.reemit(c)
		}
		return nil
	})
	if err != nil {
		return err
	}
	loses := writegate.Retention(r.snapshot.Topic(r.m.To)) != ""
	if err := r.pairs(ctx, s, func(p *pair) error { return restorer{r, s, b, p, loses}.restore() }); err != nil {
		return err
	}
	r.result.Counts = &s.counts
	delete(s.problems, collision) // old keys may share a new one
	r.tell(s.problems)
	r.tellLeftOut(b)
	r.tellFlaws(&s.doubts, r.m.OldColumns, r.oldKeys)
	r.judgeRetention(r.m.To)
	if err := r.mayRollBack(s, b); err != nil {
		return err
	}
	if b.Total() > 0 {
		if err := r.confirm(fmt.Sprintf("Write %s to %s?", b.Writes, r.m.From)); err != nil {
			return err
		}
	}
	out, err := r.openOutlet(r.m.From, "rolled-back")
	if err != nil {
		return err
	}
	defer out.gate.Close()
	if err := r.write(ctx, out, b, r.basis(s, newSide), nil); err != nil {
		return err
	}
	if s.problems[missingNew] != nil {
		return nil // the cutover stays, or the next rollback would not know that these keys may have been deleted
	}
	// Whatever was proved or attested was so for the way forward.
	return r.remember(func(l *ledger) { l.RolledBack, l.Cutover, l.Attested = time.Now().UTC(), nil, nil })
}
