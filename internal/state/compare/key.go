package compare

import (
	"slices"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A Key is all that is known of one identity.
type Key struct {
	Copies []keytable.Entry
	// Rows counts its live rows in the source, and Digest is the sum of theirs.
	Rows   int
	Digest uint64
	// Agreed says that the two sides were found equal in some other way than by Digest.
	Agreed bool
}

// A Judge judges the keys of one topic.
type Judge struct {
	// Compared is whether there is a source.
	Compared bool
	// Retained is whether retention has moved the log's start. Cleaned is whether anything at all is gone from it.
	Retained, Cleaned bool
	// Silenced has the rules that are skipped, or waived for any cause. Nothing is left for them to report.
	Silenced map[string]bool
}

// A Problem is one thing wrong with a key.
type Problem struct {
	Cause   Cause
	Warning bool
	At      *keytable.Entry // nil if the topic has no record of the key
}

const harmless = keytable.Matched | keytable.Tombstone | keytable.SoftDeleted | keytable.OldTombstone | keytable.HadValue | keytable.Snapshot

// Live returns the first live copy, and how many there are.
func (k Key) Live() (first *keytable.Entry, n int) {
	for i := range k.Copies {
		if k.Copies[i].Live() {
			if n++; first == nil {
				first = &k.Copies[i]
			}
		}
	}
	return first, n
}

// Mismatch says how the two sides disagree on a key, if they do.
func (j Judge) Mismatch(k Key) Problem {
	live, _ := k.Live()
	switch {
	case !j.Compared, k.Agreed, k.Rows > 1 && !j.Silenced[rules.DrillSource], live == nil && k.Rows == 0:
		return Problem{}
	case k.Rows == 0:
		return Problem{Cause: NeverDeleted, At: live}
	case live == nil:
		return j.missing(k)
	}
	for i, e := range k.Copies {
		// Digest is a sum, so several rows agree only if each of them does.
		if e.Live() && (e.Digest*uint64(k.Rows) != k.Digest || e.Is(keytable.BadValue)) {
			return Problem{Cause: FieldsDiffer, At: &k.Copies[i]}
		}
	}
	return Problem{}
}

func (j Judge) missing(k Key) Problem {
	switch {
	case len(k.Copies) > 0 && k.Copies[0].Is(keytable.FalseTombstone):
		return Problem{Cause: FalselyDeleted, At: &k.Copies[0]}
	case len(k.Copies) > 0:
		return Problem{Cause: MissedTombstone, At: &k.Copies[0]}
	case j.Retained:
		return Problem{Cause: LostToRetention}
	case j.Cleaned:
		return Problem{Cause: PurgedTombstone}
	}
	return Problem{Cause: NeverPublished}
}

var byFlag = []struct {
	flag     keytable.Flags
	cause    Cause
	liveOnly bool
	warning  bool
}{
	{flag: keytable.BadKey, cause: BadKey},
	{flag: keytable.BadValue, cause: BadValue},
	{flag: keytable.FalseTombstone, cause: FalseTombstone},
	{flag: keytable.Unswept, cause: Unswept, warning: true},
	{flag: keytable.WrongKey, cause: WrongKey},
	{flag: keytable.Regressed, cause: Regression},
	{flag: keytable.NoVersion, cause: NoVersion, liveOnly: true},
	{flag: keytable.OffPattern, cause: OffPattern, liveOnly: true},
	{flag: keytable.OffPartitioner, cause: OffPartitioner, liveOnly: true},
	{flag: keytable.HadFalseTombstone, cause: HadFalseTombstone, warning: true},
	{flag: keytable.HadBadValue, cause: HadBadValue, warning: true},
	{flag: keytable.HadRegression, cause: HadRegression, warning: true},
}

// Problems returns what is wrong with a key. A mismatch that a more specific
// error explains is left to that error, unless its rule is silenced.
func (j Judge) Problems(k Key) []Problem {
	mismatch := j.Mismatch(k)
	if len(k.Copies) == 1 && k.Copies[0].Flags&^harmless == 0 && k.Rows <= 1 && mismatch.Cause == None {
		return nil
	}
	problems := j.scattered(k)
	split := !j.Silenced[rules.DrillSplitKey] &&
		slices.ContainsFunc(problems, func(p Problem) bool { return p.Cause == TombstoneElsewhere || p.Cause == LiveTwice })
	_, live := k.Live()
	// A tombstone that missed explains why a key is still there, and not why its one value is wrong.
	explained := (live > 1 || mismatch.Cause == NeverDeleted) && slices.ContainsFunc(problems, func(p Problem) bool { return !j.Silenced[p.Cause.Rule()] })
	for _, f := range byFlag {
		i := slices.IndexFunc(k.Copies, func(e keytable.Entry) bool { return e.Is(f.flag) && (!f.liveOnly || e.Live()) })
		if i >= 0 && (f.cause != OffPartitioner || !split) {
			problems = append(problems, Problem{Cause: f.cause, Warning: f.warning, At: &k.Copies[i]})
			explained = explained || (f.cause == BadKey || f.cause == BadValue) && !j.Silenced[f.cause.Rule()]
		}
	}
	// A source that was copied from the topic has the placeholder too, and so agrees.
	toasted := slices.IndexFunc(k.Copies, func(e keytable.Entry) bool { return e.Live() && e.Is(keytable.Toasted) })
	if toasted >= 0 && (mismatch.Cause == None || explained || j.Silenced[mismatch.Cause.Rule()]) {
		problems = append(problems, Problem{Cause: ToastedAlone, At: &k.Copies[toasted]})
	}
	if k.Rows > 1 {
		problems = append(problems, Problem{Cause: Duplicate})
	}
	if mismatch.Cause != None && !explained {
		problems = append(problems, mismatch)
	}
	return problems
}
