package compare

import (
	"slices"

	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A conflict is a way in which another copy of a key can be at odds with a live one.
type conflict struct {
	between func(live, other keytable.Entry) bool
	cause   Cause
	// leftover is the cause where the source has the key, so that the other copy's delete is what is wrong.
	leftover Cause
}

// Another spelling hashes to another partition as a matter of course, so only one spelling can be split.
var conflicts = []conflict{
	{cause: SpelledTwice, between: func(live, other keytable.Entry) bool {
		return other.Live() && other.Spelling != live.Spelling
	}},
	{cause: TombstoneMisspelled, leftover: LeftoverMisspelled, between: func(live, other keytable.Entry) bool {
		return !other.Live() && other.Spelling != live.Spelling && mayFollow(other, live)
	}},
	{cause: LiveTwice, between: func(live, other keytable.Entry) bool {
		return other.Live() && other.Spelling == live.Spelling && other.Partition != live.Partition
	}},
	{cause: TombstoneElsewhere, leftover: LeftoverElsewhere, between: func(live, other keytable.Entry) bool {
		return !other.Live() && other.Spelling == live.Spelling
	}},
}

// mayFollow reports whether a consumer can be given a after b. No order holds between partitions.
func mayFollow(a, b keytable.Entry) bool { return a.Partition != b.Partition || a.Offset > b.Offset }

func (c conflict) find(k Key) (Problem, bool) {
	for i, live := range k.Copies {
		if !live.Live() {
			continue
		}
		other := slices.IndexFunc(k.Copies, func(e keytable.Entry) bool { return c.between(live, e) })
		switch {
		case other < 0:
		case c.leftover != None && k.Rows > 0:
			return Problem{Cause: c.leftover, At: &k.Copies[other]}, true
		default:
			return Problem{Cause: c.cause, At: &k.Copies[i]}, true
		}
	}
	return Problem{}, false
}

// scattered judges a key that has several copies. It gives one problem for each rule, unless that one may be waived.
func (j Judge) scattered(k Key) (problems []Problem) {
	for _, c := range conflicts {
		p, found := c.find(k)
		if !found {
			continue
		}
		rule := p.Cause.Rule()
		if j.Silenced[rule] || !slices.ContainsFunc(problems, func(q Problem) bool { return q.Cause.Rule() == rule }) {
			problems = append(problems, p)
		}
	}
	return problems
}
