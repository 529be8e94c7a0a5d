package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

// A Selection is the rules that a run judges. The zero value has them all.
type Selection struct {
	left map[string]bool
	// drops made left. They are kept for policies, whose ids only a contract knows.
	drops []func(*Rule) bool
	named []string // what --only was given
	given []string // and --skip too
}

// Select reads --only and --skip, which take rule ids and areas.
func Select(only, skip []string) (Selection, error) {
	for _, name := range slices.Concat(only, skip) {
		if err := checkName(name, nil); err != nil {
			return Selection{}, err
		}
	}
	s := Selection{named: only, given: slices.Concat(only, skip)}.Skip(skip...)
	if len(only) > 0 {
		s = s.Only(only...)
	}
	return s, nil
}

func (r *Rule) matches(name string) bool { return name == r.Area() || contract.Match(name, r.ID) }

func (r *Rule) namedIn(names []string) bool { return slices.ContainsFunc(names, r.matches) }

// checkName takes any policy's name where there are none to hold it to: they may be in a file that this run lacks.
func checkName(name string, policies []string) error {
	if IsPolicy(name) && policies == nil {
		return nil
	}
	all := All()
	for _, policy := range policies {
		all = append(all, policyWithID(policyArea+policy))
	}
	var names []string
	for _, r := range all {
		if r.matches(name) {
			return nil
		}
		names = append(names, r.ID, r.Area())
	}
	return fmt.Errorf("there is no rule or area %q%s", name, phrase.Suggest(name, names))
}

// CheckPolicies refuses a selection that names a policy which the contract lacks.
func (s Selection) CheckPolicies(c *contract.Contract) error {
	for _, name := range s.given {
		if err := checkName(name, append([]string{}, c.PolicyNames...)); err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether the rule is judged.
func (s Selection) Has(id string) bool {
	if !IsPolicy(id) {
		return !s.left[id]
	}
	r := policyWithID(id)
	return !slices.ContainsFunc(s.drops, func(drop func(*Rule) bool) bool { return drop(r) })
}

// Only narrows the selection to some rule ids and areas.
func (s Selection) Only(names ...string) Selection {
	return s.without(func(r *Rule) bool { return !r.namedIn(names) })
}

// Skip takes some rule ids and areas out of the selection.
func (s Selection) Skip(names ...string) Selection {
	return s.without(func(r *Rule) bool { return r.namedIn(names) })
}

// In narrows the selection to the rules of some stages.
func (s Selection) In(stages Stage) Selection {
	return s.without(func(r *Rule) bool { return !r.In(stages) })
}

// NotIn takes the rules of some stages out of the selection.
func (s Selection) NotIn(stages Stage) Selection {
	return s.without(func(r *Rule) bool { return r.In(stages) })
}

// Applying returns the ids of the selected rules for which a contract has anything to judge.
func (s Selection) Applying(c *contract.Contract) []string {
	var ids []string
	for _, r := range For(c) {
		if s.Has(r.ID) && r.appliesTo(c) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func (s Selection) without(drop func(*Rule) bool) Selection {
	out := Selection{left: map[string]bool{}, drops: append(slices.Clip(s.drops), drop), named: s.named, given: s.given}
	maps.Copy(out.left, s.left)
	for _, r := range All() {
		if drop(r) {
			out.left[r.ID] = true
		}
	}
	return out
}

// Skipped names what a command leaves out: an area where that is all of it, else single rules.
func (s Selection) Skipped(command string, c *contract.Contract) []string {
	rules := slices.DeleteFunc(For(c), func(r *Rule) bool { return !r.judgedBy(command) || r.askedFor && !r.appliesTo(c) })
	partly := map[string]bool{}
	for _, r := range rules {
		partly[r.Area()] = partly[r.Area()] || s.Has(r.ID)
	}
	names := []string{}
	for _, r := range rules {
		switch {
		case !partly[r.Area()]:
			names = append(names, r.Area())
		case !s.Has(r.ID):
			names = append(names, r.ID)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Judges reports whether a command would judge anything in the contract.
func (s Selection) Judges(command string, c *contract.Contract) bool {
	return slices.ContainsFunc(For(c), func(r *Rule) bool { return r.judgedBy(command) && s.Has(r.ID) && r.appliesTo(c) })
}
