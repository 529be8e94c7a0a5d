package migrate

import (
	"slices"

	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A rollbackPlanner decides the writes for the old keys of each new key. It counts what it cannot decide in the survey.
type rollbackPlanner struct {
	s     *survey
	judge judge
	// newTopicLoses says that the new topic may have lost records that nobody deleted.
	newTopicLoses bool
}

// restore gives an old key that is not live the value of origin.
func restore(old, origin record) write {
	return write{by: byRollback, key: old.key, partition: old.partition, origin: origin}
}

// replace does the same for a live one.
func replace(old, origin record) write {
	w := restore(old, origin)
	w.replaces, w.reason = &old, writegate.Stated
	return w
}

// behind reports whether an old record must make way for what a producer has written under the new key.
func (rp rollbackPlanner) behind(p *pair, old *oldRecord) bool {
	return rp.judge.aheadOf(p, old) && !rp.judge.same(old.value, p.value())
}

func (rp rollbackPlanner) writes(p *pair) []write {
	live, erased := p.olds[liveOld], p.olds[erasedOld]
	switch {
	case p.scattered:
		rp.s.problems.addPair(scattered, p)
		return nil
	case p.cell == nil:
		// Never published, or deleted so long ago that the tombstone is gone. That is not for guessing.
		if p.winner != nil && rp.judge.cutover != nil {
			rp.s.problems.addPair(missingNew, p)
		}
		if erased != nil && rp.newTopicLoses {
			rp.s.problems.add(notRestored, erased[0].record)
		}
		return nil
	case !p.live():
		return rp.delete(p, slices.Concat(live, p.olds[strayOld]))
	case live == nil && erased == nil:
		return rp.create(p)
	}
	// The key that gave the new one its value takes its changes. Those that lost a collision get back what they had.
	winner := rp.judge.choose(slices.Concat(live, erased))
	isWinner := func(old oldRecord) bool { return old.position == winner.position }
	var writes []write
	if slices.ContainsFunc(erased, isWinner) {
		writes = append(writes, restore(winner.record, p.cell.record))
	} else if rp.behind(p, winner) {
		writes = append(writes, replace(winner.record, p.cell.record))
	}
	for _, old := range erased {
		if old.value != nil && !isWinner(old) {
			writes = append(writes, restore(old.record, old.record))
		}
	}
	return writes
}

// delete writes a tombstone for each old key that a producer's record of the new key supersedes.
func (rp rollbackPlanner) delete(p *pair, olds []oldRecord) (writes []write) {
	for i, old := range olds {
		if !rp.judge.aheadOf(p, &olds[i]) {
			continue
		}
		if old.linked {
			rp.s.problems.forget(notInMapping) // it is deleted, and so needs no mapping
		}
		writes = append(writes, replace(old.record, record{position: p.cell.position}))
	}
	return writes
}

// create gives a new key the old one that only the mapping knows. The strays are then its earlier names.
func (rp rollbackPlanner) create(p *pair) []write {
	s, strays := rp.s, p.olds[strayOld]
	deletedLast := p.tombstone != nil && !rp.behind(p, p.tombstone)
	// Before retire, only a delete can have taken away the old key that publish copied.
	orphaned := p.isCopy() && !rp.judge.retiring && !s.retired.Load()
	if strays == nil && (deletedLast || orphaned) {
		if p.absent != nil {
			s.absence.add(p.absent, s.oldLog)
		}
		return nil
	}
	candidates := rp.oldKeys(p)
	switch {
	case len(candidates) == 0 || candidates[0].key == nil:
		s.problems.addPair(noOldKey, p)
		return nil
	case len(candidates) > 1:
		s.problems.addPair(severalOldKeys, p)
		return nil
	case len(p.unusedRows) > 0:
		s.doubts.add(p.unusedRows[0].flaw, candidates[0].key)
	}
	return append([]write{restore(candidates[0], p.cell.record)}, rp.delete(p, strays)...)
}

// oldKeys returns the keys that create may choose from: those without a record, or else the deleted ones that still map.
func (rp rollbackPlanner) oldKeys(p *pair) (keys []record) {
	for _, row := range p.unusedRows {
		partition := rp.s.m.old.partitionOf(row.oldKey, len(rp.s.oldLog.Ends))
		keys = append(keys, record{key: row.oldKey, position: position{partition: partition}})
	}
	if keys != nil || p.olds[strayOld] != nil {
		return keys
	}
	for _, old := range p.olds[deletedOld] {
		if !old.linked {
			keys = append(keys, old.record)
		}
	}
	return keys
}
