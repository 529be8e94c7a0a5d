package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// An eraser plans retire's tombstones: one for every live old cell, with its exact bytes and in its own partition.
type eraser struct {
	*run
	s *survey
	b *batch

	unmapped     int64
	irreversible oversized // the records that a rollback could not write
}

func (e *eraser) plan(ctx context.Context) error {
	if err := e.survey(ctx, e.s, e.visitOld); err != nil {
		return err
	}
	return cmp.Or(e.pairs(ctx, e.s, e.visitPair), e.o.Registry.Err())
}

// visitOld takes the cells that no new key stands for.
func (e *eraser) visitOld(c cell, unmapped string) error {
	switch {
	case c.overtaken:
		return e.b.reemit(c)
	case !c.live(), unmapped == "", unmapped == noSide, e.isLate(c.record):
		return nil
	}
	e.unmapped++
	return e.erase(c.record, writegate.Stated)
}

// visitPair takes the old keys of one new key. A retire that goes on after a kill has no verify before it, so this looks at the new key again.
func (e *eraser) visitPair(p *pair) error {
	if p.winner == nil {
		return nil
	}
	if cause, exempt := e.difference(p); cause == missingNew && !exempt && !e.isLate(*p.winner) {
		e.s.problems.add(missingNew, e.example(*p.winner, oldSide))
		return nil
	}
	reason := writegate.Moved
	if p.cell == nil {
		reason = writegate.Absent // taken for deleted since the cutover
	}
	var err error
	for _, old := range recordsOf(p.notes, liveNote) {
		if e.isLate(old) {
			continue
		}
		// A rollback gives the winner the new key's value, and the others their own.
		restored := old
		if p.live() && old.partition == p.winner.partition && old.offset == p.winner.offset {
			restored = p.cell.record
		}
		err = errors.Join(err, e.tryUndo(old, restored), e.erase(old, reason))
	}
	return err
}

func (e *eraser) isLate(old record) bool {
	return old.by.speaksForProducer() && e.ledger.Cutover.after(old)
}

func (e *eraser) erase(old record, reason writegate.Reason) error {
	tombstone := old
	tombstone.value = nil
	return e.b.add(write{by: byRetire, key: old.key, partition: old.partition, origin: tombstone, replaces: &old, reason: reason})
}

// tryUndo makes the record that a rollback would write, and notes it if the old topic would refuse it.
func (e *eraser) tryUndo(old, restored record) error {
	w := write{by: byRollback, key: old.key, partition: old.partition, origin: restored}
	c := e.b.change(w)
	c.Headers = append(c.Headers, roomToGrow)
	return e.irreversible.note(e.b.limit.Accepts(c), e.b.destination, w)
}

// judge returns the first reason not to write the tombstones.
func (e *eraser) judge() error {
	e.tell(e.s.problems)
	e.tellLeftOut(e.b)
	absent := e.b.changes.Absent()
	switch {
	case e.s.rolledBack.Load():
		return refusal{cause: "rolled-back", why: e.m.From + " shows a rollback after the cutover that " + e.store.path() + " records"}
	case e.s.problems[missingNew] != nil, e.b.leftOut.count > 0:
		return errDisagree
	case e.irreversible.count > 0:
		f := e.irreversible.finding(e.m.From, noWayBack, "could not be rolled back")
		return refusal{noWayBack, f.Message, f.Fix}
	case e.o.AllowLoss:
	case e.unmapped > 0:
		return refusal{cause: "unmapped", why: phrase.Count(e.unmapped, "unmapped key") + " would be lost"}
	case absent > 0 && hasLostRecords(e.s.newLog):
		return refusal{cause: trimmed, why: fmt.Sprintf("%s would be taken for deleted, though %s may just have lost their records: its log no longer starts at 0",
			phrase.Count(absent, "key"), e.m.To)}
	}
	if err := e.b.changes.Check(e.basis(e.s, newSide)); err != nil {
		return err
	}
	for i, f := range e.findings {
		if f.Level == finding.Error {
			e.findings[i].Level = finding.Warning // allowed, or not touched
		}
	}
	if !e.b.limit.Known() {
		e.add(rules.MigrateGate, finding.Finding{
			Topic: e.m.From, Level: finding.Warning, Cause: noWayBack, Message: "its max.message.bytes cannot be read, so it is not certain that a rollback could write every record",
			Fix: "Grant DescribeConfigs on " + e.m.From + ".",
		})
	}
	return nil
}

const noWayBack = "no-way-back"

// roomToGrow stands for the digits that the offsets in a rollback's headers may have gained by then.
var roomToGrow = kgo.RecordHeader{Key: "0123456789abcdef"}
