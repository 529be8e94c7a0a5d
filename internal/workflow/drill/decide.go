package drill

import (
	"slices"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A look is one round's view of one suspect.
type look struct {
	id    fold.ID
	key   compare.Key
	notes []fold.Note
	round int
	// settled is whether a wait lies between this look and the last.
	settled, thorough bool
	// diff compares the fields of the copy that differs, if its record and its row are at hand.
	diff     *decode.Difference
	versions versions
}

func (l look) row() *fold.Note {
	if i := slices.IndexFunc(l.notes, func(n fold.Note) bool { return n.Kind == rowNote }); i >= 0 {
		return &l.notes[i]
	}
	return nil
}

// diffWithRows compares a live copy with the key's rows, up to the first that differs. It is nil if either side is not at hand.
func (r *run) diffWithRows(l look, e *fold.Entry) (diff *decode.Difference) {
	record := recordOf(l.notes, e)
	if record == nil || e.Is(fold.BadValue) {
		return nil
	}
	for _, n := range l.notes {
		if n.Kind != rowNote {
			continue
		}
		if n.Value == nil {
			return nil
		}
		diff = new(r.truth.compare(record.Value, n.Value))
		if diff.Fields != nil {
			break
		}
	}
	return diff
}

// decide clears a suspect, reports it, or keeps it for the next round.
func (r *run) decide(l look, next *suspects) error {
	before := l.notes[0]
	topicMoved, sourceMoved := before.Offset != position(l.key.Copies), before.Digest != l.key.Digest
	if l.key.Rows < int(before.Partition) && !topicMoved && !l.thorough {
		// A row that is gone without a trace in the topic may only have been looked up wrongly.
		next.thorough, l.key.Rows, l.key.Digest = true, int(before.Partition), before.Digest
		return r.carry(l, next)
	}
	mismatch := r.judge.Mismatch(l.key)
	if mismatch.Cause == compare.FieldsDiffer {
		l.diff = r.diffWithRows(l, mismatch.At)
	}
	_, live := l.key.Live()
	equalByMeaning := live == 1 && l.diff != nil && l.diff.Fields == nil
	agrees := mismatch.Cause == compare.None || equalByMeaning
	t := trailOf(l.notes)
	l.versions = r.versionsAt(l)

	switch {
	case agrees && !t.busy:
		if equalByMeaning && l.key.Rows == 1 {
			r.sourceSum += fold.Share(l.id, mismatch.At.Digest) - fold.Share(l.id, l.key.Digest)
		}
		l.key.Agreed = true
	case topicMoved || sourceMoved:
		return r.decideChanging(l, t, agrees, sourceMoved, next)
	case !l.settled, mismatch.At != nil && compare.IsLive(*mismatch.At) && recordOf(l.notes, mismatch.At) == nil:
		return r.carry(l, next)
	}
	return r.convict(l)
}

// decideChanging decides on a key that has changed since the last look.
func (r *run) decideChanging(l look, t trail, agrees, sourceMoved bool, next *suspects) error {
	// After one round, a record with the source's last value shows only that the change after it may have been lost.
	// A source that seems to stand still may be back at the same value, which more rounds make likely.
	keepsChanging := t.busy && sourceMoved && l.round > 1 || l.round > 3
	passedBy := keepsChanging && len(l.key.Copies) == 1 && t.hadValue
	l.versions.conflicts = t.conflicts
	switch {
	case agrees && l.versions.inTopic, passedBy && t.hadAtVersion:
		return r.leaveRestless(l, &r.restless.atVersion)
	case t.conflicts >= maxRounds-1 && l.round == maxRounds:
		live, _ := l.key.Live()
		if err := r.found(compare.Problem{Cause: compare.SameVersion}, r.example(l, live)); err != nil {
			return err
		}
		l.key.Agreed = true
		return r.convict(l)
	case t.conflicts == 0 && (passedBy || agrees && l.round > 1):
		return r.leaveRestless(l, &r.restless.inPassing)
	}
	return r.carry(l, next)
}

func (r *run) carry(l look, next *suspects) error {
	if l.round < maxRounds {
		return next.add(l.id, l.key, l.notes, true, l.versions)
	}
	return r.leaveRestless(l, &r.restless.inFlight)
}

// leaveRestless ends the comparison of a key that does not rest. What is wrong whatever the source says is still reported.
func (r *run) leaveRestless(l look, among *keySample) error {
	var at *fold.Entry
	if len(l.key.Copies) > 0 {
		at = &l.key.Copies[0]
	}
	among.add(r.example(l, at))
	l.key.Agreed = true
	return r.convict(l)
}
