package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// A Filter picks part of a contract. Each kind of filter that is given must match.
type Filter struct {
	Topics, Groups []string // globs
	Owners         []string
}

// Narrow returns the part of the contract that the filter picks. A topic brings
// the groups that read it, a group the topics that it reads, and an owner its
// topics, its groups and the topics that those read.
func (c *Contract) Narrow(f Filter) (*Contract, error) {
	if len(f.Topics)+len(f.Groups)+len(f.Owners) == 0 {
		return c, nil
	}
	if err := c.checkFilter(f); err != nil {
		return nil, err
	}
	owned := func(owner string) bool { return f.Owners == nil || slices.Contains(f.Owners, owner) }
	picked := func(topic string) bool { return anyOrNone(f.Topics, topic, c.MatchTopic) }

	out := *c
	out.Topics, out.Groups = nil, nil
	read := map[string]bool{}
	for _, g := range c.Groups {
		narrowed := *g
		narrowed.Topics = slices.DeleteFunc(slices.Clone(g.Topics), func(t string) bool { return !picked(t) })
		if owned(g.Owner) && anyOrNone(f.Groups, g.Name, c.MatchGroup) && (f.Topics == nil || len(narrowed.Topics) > 0) {
			out.Groups = append(out.Groups, &narrowed)
			for _, t := range narrowed.Topics {
				read[t] = true
			}
		}
	}
	for _, t := range c.Topics {
		// With both --group and --topic, each is judged even if the one does not read the other.
		if read[t.Name] || picked(t.Name) && owned(t.Owner) && (f.Groups == nil || f.Topics != nil) {
			out.Topics = append(out.Topics, t)
		}
	}
	out.Declared = nil
	for _, t := range out.Topics {
		out.Declared = append(out.Declared, t.Name)
	}
	// Each filter must still match when the others have had their say.
	lost := out.checkFilter(f) != nil
	if out.Declared = c.Declared; lost {
		return nil, errors.New("nothing in the contract matches --topic, --group and --owner together")
	}
	return &out, nil
}

// checkFilter refuses a filter that matches nothing: a typo must not pass by judging less.
func (c *Contract) checkFilter(f Filter) error {
	for _, glob := range f.Topics {
		match := func(name string) bool { return c.MatchTopic(glob, name) }
		if !slices.ContainsFunc(c.Declared, match) && !slices.ContainsFunc(c.Groups, func(g *Group) bool { return slices.ContainsFunc(g.Topics, match) }) {
			return fmt.Errorf("no topic in the contract matches %q", glob)
		}
	}
	for _, glob := range f.Groups {
		if !slices.ContainsFunc(c.Groups, func(g *Group) bool { return c.MatchGroup(glob, g.Name) }) {
			return fmt.Errorf("no group in the contract matches %q", glob)
		}
	}
	for _, owner := range f.Owners {
		if owner == "" || !slices.ContainsFunc(c.Topics, func(t *Topic) bool { return t.Owner == owner }) &&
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
	if !strings.ContainsAny(glob, "*?") {
		return glob == name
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
	switch t := cmp.Or(c.Topic(name), c.Topic(c.topicPrefix+name)); {
	case t == nil:
		return nil, fmt.Errorf("the contract has no topic %q%s", name, phrase.Suggest(name, c.Declared))
	case t.State == nil:
		return nil, fmt.Errorf("%s has no state section in the contract", t.Name)
	default:
		return t, nil
	}
}
