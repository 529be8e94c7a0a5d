package migrate

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A retirePlan has retire's tombstones: one for every live old cell, with its exact bytes and in its own partition.
type retirePlan struct {
	*batch
	judge        judge
	unmapped     int64
	irreversible oversized // the records that a rollback could not write
}

// addOld takes the cells that no new key stands for.
func (rp *retirePlan) addOld(c cell, unmapped string) error {
	if c.overtaken || unmapped == "" || unmapped == noSide || rp.judge.isLate(c.record) {
		return rp.addOvertaken(c)
	}
	rp.unmapped++
	return rp.add(erase(c.record, writegate.Stated))
}

// addKey takes the old keys of one new key. A retire that goes on after a kill has no verify before it, so this looks at the new key again.
func (rp *retirePlan) addKey(p *pair) error {
	if p.winner == nil {
		return nil
	}
	cause, exempt := rp.judge.difference(p)
	if cause == missingNew && !exempt && !rp.judge.isLate(p.winner.record) {
		rp.survey.problems.addPair(missingNew, p)
		return nil
	}
	reason := writegate.Moved
	if p.cell == nil {
		reason = writegate.Absent // taken for deleted since the cutover
	}
	for _, old := range p.olds[liveOld] {
		if rp.judge.isLate(old.record) {
			continue
		}
		// A rollback gives the winner the new key's value, and the others their own.
		restored := old.record
		if p.live() && old.position == p.winner.position {
			restored = p.cell.record
		}
		if err := rp.tryUndo(restore(old.record, restored)); err != nil {
			return err
		}
		if err := rp.add(erase(old.record, reason)); err != nil {
			return err
		}
	}
	return nil
}

func erase(old record, reason writegate.Reason) write {
	tombstone := record{position: old.position}
	return write{by: byRetire, key: old.key, partition: old.partition, origin: tombstone, replaces: &old, reason: reason}
}

// roomToGrow stands for the digits that the offsets in a rollback's headers may have gained by then.
var roomToGrow = kgo.RecordHeader{Key: "0123456789abcdef"}

// tryUndo makes the record that a rollback would write, and notes it if the old topic would refuse it.
func (rp *retirePlan) tryUndo(w write) error {
	c := rp.change(w)
	c.Headers = append(c.Headers, roomToGrow)
	return rp.irreversible.note(rp.limit.Accepts(c), w)
}

const noWayBack = "no-way-back"

// mayWrite returns the first reason not to write the tombstones.
func (rp *retirePlan) mayWrite(ledgerPath string, allowLoss bool) error {
	s, absent := rp.survey, rp.changes.Absent()
	switch {
	case s.rolledBack.Load():
		return refusal{cause: "rolled-back", why: s.m.From + " shows a rollback after the cutover that " + ledgerPath + " records"}
	case s.problems[missingNew] != nil, rp.leftOut.count > 0:
		return errDisagree
	case rp.irreversible.count > 0:
		f := rp.irreversible.finding(s.m.From, noWayBack, "could not be rolled back")
		return refusal{noWayBack, f.Message, f.Fix}
	case allowLoss:
	case rp.unmapped > 0:
		return refusal{cause: "unmapped", why: phrase.Count(rp.unmapped, "unmapped key") + " would be lost"}
	case absent > 0 && hasLostRecords(s.newLog):
		return refusal{cause: trimmed, why: fmt.Sprintf(
			"%s would be taken for deleted, though %s may just have lost their records: its log no longer starts at 0",
			phrase.Count(absent, "key"), s.m.To)}
	}
	return rp.changes.Check(s.basis(s.m.new, allowLoss))
}
