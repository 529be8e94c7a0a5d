package recheck

import (
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A key that keeps changing can equal its row by chance, as a flag does every other time. And a publisher
// that is always one change behind passes through every value. So its match is proof only at one version.

// busyRecords is how many records between two looks make a key busy. One is a change that was in flight.
const busyRecords = 2

// A Look is one round's view of one suspect.
type Look struct {
	Round
	// Scanned says that the whole source was read for this look.
	Scanned bool
	Before  compare.Suspect
	Now     compare.Key
	// Since has the key's records after the last look.
	Since []Change
	// Agrees says that the two sides are equal now, by digest or by meaning. SameVersion says so of their versions.
	Agrees, SameVersion bool
	// Follows says that the source is a copy. Its row then comes after its record, and not before.
	Follows bool
	// Young says that the key's last record was written no longer ago than all rounds take.
	Young bool
	// RecordGone says that the live record which differs could not be read again.
	RecordGone bool
}

// A Change is a record that arrived during the recheck.
type Change struct {
	Digest  uint64 // 0 for a delete
	Version int64  // keytable.NeverVersioned if it has none
}

// A Verdict is what a look makes of a key.
type Verdict uint8

// The verdicts.
const (
	LookAgain        Verdict = iota
	Agrees                   // at rest, and equal
	Differs                  // at rest, and not equal
	DiffersAtVersion         // at every look, the row's version came only with another value
	MatchedAtVersion         // it kept changing, and matched at one version
	MatchedInPassing         // it kept changing, and matched, perhaps by chance
	InFlight                 // it kept changing, and never matched
)

// A Decision is a verdict, and what the next look needs to know.
type Decision struct {
	Verdict Verdict
	// RowInDoubt says that the lookup is not believed. The row of the last look stands, and the next look scans.
	RowInDoubt bool
	Conflicts  int // see compare.Version
}

// Decide clears a suspect, finds it wrong, or keeps it for the next round.
func Decide(l Look) Decision {
	topicMoved := l.Before.Position != l.Now.Position()
	sourceMoved := l.Before.Digest != l.Now.Digest
	switch {
	case l.Now.Rows < l.Before.Rows && !topicMoved && !l.Scanned:
		// A row that is gone without a trace in the topic may only have been looked up wrongly.
		return Decision{Verdict: l.again(), RowInDoubt: true}
	case l.Agrees && !l.busy():
		return Decision{Verdict: Agrees}
	case topicMoved || sourceMoved:
		t := l.trail()
		return Decision{Verdict: l.changing(t, sourceMoved), Conflicts: t.conflicts}
	case !l.Waited || l.RecordGone:
		return Decision{Verdict: l.again()}
	case l.Follows && l.Young && l.Number < Rounds:
		// A consumer pauses for every rebalance, so a new record gets longer than one wait to arrive.
		return Decision{Verdict: LookAgain}
	}
	return Decision{Verdict: Differs}
}

func (l Look) busy() bool { return len(l.Since) >= busyRecords }

func (l Look) again() Verdict {
	if l.Number < Rounds {
		return LookAgain
	}
	return InFlight
}

// changing decides on a key that has changed since the last look.
func (l Look) changing(t trail, sourceMoved bool) Verdict {
	// After one round, a record with the source's last value shows only that the change after it may have been lost.
	// A source that seems to stand still may be back at the same value, which more rounds make likely.
	keepsChanging := l.busy() && sourceMoved && l.Number > 1 || l.Number > 3
	passedBy := keepsChanging && len(l.Now.Copies) == 1 && t.hadValue
	switch {
	case l.Agrees && l.SameVersion, passedBy && t.hadAtVersion:
		return MatchedAtVersion
	case t.conflicts >= Rounds-1 && l.Number == Rounds:
		return DiffersAtVersion
	case t.conflicts == 0 && (passedBy || l.Agrees && l.Number > 1):
		return MatchedInPassing
	}
	return l.again()
}

// A trail is a key's records since the last look, held against the row of that look.
type trail struct {
	hadValue     bool // a record had the row's value
	hadAtVersion bool // and the row's version with it
	conflicts    int  // 0 unless the row's version came only with another value
}

func (l Look) trail() (t trail) {
	row := l.Before.Version
	hadVersion := row.InTopic
	for _, c := range l.Since {
		sameValue := c.Digest == l.Before.Digest
		sameVersion := row.Known && c.Version != keytable.NeverVersioned && c.Version == row.Source
		hadVersion = hadVersion || sameVersion
		t.hadValue = t.hadValue || sameValue || l.Follows && c.Digest == l.Now.Digest
		t.hadAtVersion = t.hadAtVersion || sameValue && sameVersion
	}
	if hadVersion && !t.hadAtVersion {
		t.conflicts = row.Conflicts + 1
	}
	return t
}
