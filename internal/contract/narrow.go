package contract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// A Filter picks part of a contract. Each kind of filter that is given must match.
type Filter struct {
	Topics, Groups []string // globs
	Owners         []string
}

func (f Filter) isEmpty() bool { return len(f.Topics)+len(f.Groups)+len(f.Owners) == 0 }

// Narrow returns the part of the contract that the filter picks. A topic brings
// the groups that read it, a group the topics that it reads, and an owner its
// topics, its groups and the topics that those read.
func (c *Contract) Narrow(f Filter) (*Contract, error) {
	if err := c.checkPicked(f); err != nil {
		return nil, err
	}
	// Each filter must still match when the others have had their say.
	out := c.pick(f)
	if out.checkPicked(f) != nil {
		return nil, errors.New("nothing in the contract matches --topic, --group and --owner together")
	}
	return out, nil
}

// pick keeps the families and the patterns that could have a member which the filter picks.
func (c *Contract) pick(f Filter) *Contract {
	if f.isEmpty() {
		return c
	}
	picked := func(topic string) bool { return anyOrNone(f.Topics, topic, c.mayMatch) }
	out := *c
	out.whole, out.filter = c.Whole(), f
	out.Groups = nil
	read, patterns := map[string]bool{}, []Pattern(nil)
	for _, g := range c.Groups {
		narrowed := *g
		narrowed.Topics = keep(g.Topics, picked)
		narrowed.Patterns = keep(g.Patterns, func(p Pattern) bool { return picked(p.Text) })
		reads := len(narrowed.Topics) > 0 || c.Resolution == nil && narrowed.Patterns != nil
		if (f.Owners == nil || slices.Contains(f.Owners, g.Owner)) && anyOrNone(f.Groups, g.Name, c.MatchGroup) && (f.Topics == nil || reads) {
			out.Groups, patterns = append(out.Groups, &narrowed), append(patterns, narrowed.Patterns...)
			for _, t := range narrowed.Topics {
				read[t] = true
			}
		}
	}
	// With both --group and --topic, each is judged even if the one does not read the other.
	wanted := func(t *Topic) bool {
		return read[t.Name] || picked(t.Name) && (f.Owners == nil || slices.ContainsFunc(f.Owners, t.mayBelongTo)) && (f.Groups == nil || f.Topics != nil)
	}
	out.Topics, out.Absent = keep(c.Topics, wanted), keep(c.Absent, wanted)
	out.Families = keep(c.Families, func(family *Family) bool {
		return wanted(family.Sample) || slices.ContainsFunc(slices.Collect(maps.Keys(read)), family.Matches) ||
			slices.ContainsFunc(patterns, func(p Pattern) bool { return overlap(AsGlob(p.Text), AsGlob(family.Text)) })
	})
	return &out
}

func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// mayMatch takes a topic's name, or a pattern.
func (c *Contract) mayMatch(glob, topic string) bool {
	if !isPattern(topic) {
		return c.MatchTopic(glob, topic)
	}
	return overlap(glob, AsGlob(topic)) || overlap(glob, AsGlob(c.BareTopic(topic)))
}

func (t *Topic) mayBelongTo(owner string) bool {
	return t.Owner == owner || t.IsSample && Match(AsGlob(t.Owner), owner)
}

// checkPicked refuses a filter that matches nothing: a typo must not pass by judging less.
func (c *Contract) checkPicked(f Filter) error {
	if f.isEmpty() {
		return nil
	}
	topics := slices.Concat(c.WithSamples().Topics, c.Absent)
	for _, glob := range f.Topics {
		match := func(name string) bool { return c.mayMatch(glob, name) }
		reads := func(g *Group) bool {
			return slices.ContainsFunc(g.Topics, match) || c.Resolution == nil && slices.ContainsFunc(g.Patterns, func(p Pattern) bool { return match(p.Text) })
		}
		if !slices.ContainsFunc(topics, func(t *Topic) bool { return match(t.Name) }) && !slices.ContainsFunc(c.Groups, reads) {
			return fmt.Errorf("no topic in the contract matches %q", glob)
		}
	}
	for _, glob := range f.Groups {
		if !slices.ContainsFunc(c.Groups, func(g *Group) bool { return c.MatchGroup(glob, g.Name) }) {
			return fmt.Errorf("no group in the contract matches %q", glob)
		}
	}
	for _, owner := range f.Owners {
		if owner == "" || !slices.ContainsFunc(topics, func(t *Topic) bool { return t.mayBelongTo(owner) }) &&
			!slices.ContainsFunc(c.Groups, func(g *Group) bool { return g.Owner == owner }) {
			return fmt.Errorf("nothing in the contract has the owner %q", owner)
		}
	}
	return nil
}

func anyOrNone(globs []string, name string, match func(glob, name string) bool) bool {
	return globs == nil || slices.ContainsFunc(globs, func(glob string) bool { return match(glob, name) })
}

// BareTopic returns a topic's name without the environment's prefix.
func (c *Contract) BareTopic(name string) string { return strings.TrimPrefix(name, c.topicPrefix) }

// BareGroup returns a group's id without the environment's prefix.
func (c *Contract) BareGroup(name string) string { return strings.TrimPrefix(name, c.groupPrefix) }

// MatchTopic matches a topic's name with or without the environment's prefix.
func (c *Contract) MatchTopic(glob, name string) bool {
	return Match(glob, name) || Match(glob, c.BareTopic(name))
}

// MatchGroup matches a group's id with or without the environment's prefix.
func (c *Contract) MatchGroup(glob, name string) bool {
	return Match(glob, name) || Match(glob, c.BareGroup(name))
}

// Match reports whether name fits a glob in which * is any run of characters
// and ? is one. Unlike in a path, a slash is ordinary: group ids may hold one.
func Match(glob, name string) bool {
	if !strings.Contains(glob, "*") && !strings.Contains(glob, "?") {
		return glob == name
	}
	// Most globs have one star, and a policy tries its own on every topic.
	if start, end, _ := strings.Cut(glob, "*"); strings.Count(glob, "*") == 1 && !strings.Contains(glob, "?") {
		return len(name) >= len(start)+len(end) && strings.HasPrefix(name, start) && strings.HasSuffix(name, end)
	}
	g, n := []rune(glob), []rune(name)
	star, resume := -1, 0
	for i, j := 0, 0; i < len(g) || j < len(n); {
		switch {
		case i < len(g) && g[i] == '*':
			star, resume = i, j
			i++
		case i < len(g) && j < len(n) && (g[i] == '?' || g[i] == n[j]):
			i++
			j++
		case star >= 0 && resume < len(n):
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	return true
}

// StateTopic finds a state topic by its name, with or without the environment's prefix.
func (c *Contract) StateTopic(name string) (*Topic, error) {
	c, err := c.With(name)
	if err != nil {
		return nil, err
	}
	switch t := cmp.Or(c.Topic(name), c.Topic(c.topicPrefix+name)); {
	case t == nil:
		return nil, fmt.Errorf("the contract has no topic %q%s", name, phrase.Suggest(name, c.Declared))
	case t.State == nil:
		return nil, fmt.Errorf("%s has no state section in the contract", t.Name)
	default:
		return t, nil
	}
}
