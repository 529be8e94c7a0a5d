package recheck

import (
	"testing"

	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

func TestDecide(t *testing.T) {
	const was, now, other = 1, 2, 3 // digests
	const none = keytable.NeverVersioned
	before := compare.Suspect{Rows: 1, Digest: was, Position: 1}
	versioned := before
	versioned.Version = compare.Version{Known: true, Source: 7, Conflicts: Rounds - 2}

	still := compare.Key{Copies: []keytable.Entry{{Offset: 0}}, Rows: 1, Digest: was}
	rowGone := compare.Key{Copies: still.Copies}
	topicMoved := compare.Key{Copies: []keytable.Entry{{Offset: 9}}, Rows: 1, Digest: was}
	bothMoved := compare.Key{Copies: topicMoved.Copies, Rows: 1, Digest: now}
	split := compare.Key{Copies: []keytable.Entry{{Offset: 9}, {Partition: 1}}, Rows: 1, Digest: now}

	throughRow, pastRow := []Change{{was, none}, {other, none}}, []Change{{other, none}, {other, none}}
	round := func(n int) Round { return Round{Number: n, Waited: true} }

	for name, c := range map[string]struct {
		look Look
		want Decision
	}{
		"equal and at rest": {Look{Round: round(1), Before: before, Now: still, Agrees: true}, Decision{Verdict: Agrees}},
		"the change that was in flight has arrived": {
			Look{Round: round(1), Before: before, Now: topicMoved, Since: throughRow[:1], Agrees: true}, Decision{Verdict: Agrees}},
		"unchanged after a wait":   {Look{Round: round(1), Before: before, Now: still}, Decision{Verdict: Differs}},
		"unchanged without a wait": {Look{Round: Round{Number: 1}, Before: before, Now: still}, Decision{Verdict: LookAgain}},
		"the record was compacted away meanwhile": {
			Look{Round: round(1), Before: before, Now: still, RecordGone: true}, Decision{Verdict: LookAgain}},

		"a lookup lost the row": {Look{Round: round(1), Before: before, Now: rowGone, Agrees: true}, Decision{Verdict: LookAgain, RowInDoubt: true}},
		"so did the last one":   {Look{Round: round(Rounds), Before: before, Now: rowGone}, Decision{Verdict: InFlight, RowInDoubt: true}},
		"a scan confirms that":  {Look{Round: round(2), Scanned: true, Before: before, Now: rowGone, Agrees: true}, Decision{Verdict: Agrees}},

		"a copy has one of the topic's recent values": {
			Look{Round: round(2), Follows: true, Before: before, Now: bothMoved, Since: []Change{{now, none}, {other, none}}}, Decision{Verdict: MatchedInPassing}},
		"a copy has yet to apply a new record": {Look{Round: round(1), Follows: true, Young: true, Before: before, Now: still}, Decision{Verdict: LookAgain}},
		"it never does":                        {Look{Round: round(Rounds), Follows: true, Young: true, Before: before, Now: still}, Decision{Verdict: Differs}},
		"a copy has none of them":              {Look{Round: round(Rounds), Follows: true, Before: before, Now: bothMoved, Since: pastRow}, Decision{Verdict: InFlight}},

		"busy, and equal once by chance": {
			Look{Round: round(1), Before: before, Now: bothMoved, Since: pastRow, Agrees: true}, Decision{Verdict: LookAgain}},
		"busy, and equal in a later round": {
			Look{Round: round(2), Before: before, Now: bothMoved, Since: pastRow, Agrees: true}, Decision{Verdict: MatchedInPassing}},
		"busy, and equal at one version": {
			Look{Round: round(1), Before: before, Now: bothMoved, Since: pastRow, Agrees: true, SameVersion: true}, Decision{Verdict: MatchedAtVersion}},
		"it had the row's value, and the next change may be lost": {
			Look{Round: round(1), Before: before, Now: bothMoved, Since: throughRow}, Decision{Verdict: LookAgain}},
		"it had the row's value again": {Look{Round: round(2), Before: before, Now: bothMoved, Since: throughRow}, Decision{Verdict: MatchedInPassing}},
		"but the source stands still":  {Look{Round: round(2), Before: before, Now: topicMoved, Since: throughRow}, Decision{Verdict: LookAgain}},
		"but it has two copies":        {Look{Round: round(2), Before: before, Now: split, Since: throughRow}, Decision{Verdict: LookAgain}},
		"it never had the row's value": {Look{Round: round(Rounds), Before: before, Now: bothMoved, Since: pastRow}, Decision{Verdict: InFlight}},

		"it had the row's value at its version": {
			Look{Round: round(2), Before: versioned, Now: bothMoved, Since: []Change{{was, 7}, {other, 8}}}, Decision{Verdict: MatchedAtVersion}},
		"it is one change behind": {
			Look{Round: round(2), Before: versioned, Now: bothMoved, Since: []Change{{other, 7}, {was, 8}}}, Decision{Verdict: LookAgain, Conflicts: Rounds - 1}},
		"and so to the end": {
			Look{Round: round(Rounds), Before: versioned, Now: bothMoved, Since: []Change{{other, 7}, {was, 8}}}, Decision{Verdict: DiffersAtVersion, Conflicts: Rounds - 1}},
	} {
		if got := Decide(c.look); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
