package contract

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A Resolution is what came of matching a contract's patterns with a cluster's topics.
type Resolution struct {
	// Gap is why some members may be lacking.
	Gap string
	// Empty has the patterns that match nothing, and Conflicts the topics on which families disagree.
	Empty, Conflicts []Problem
	// Undeclared are the live topics outside the contract, which only policies judge.
	Undeclared []string
	// SetAside are the other live topics that no rule holds to an entry: those of other environments, those that are
	// declared absent, and those on which families disagree. A policy that is not waivable still judges them.
	SetAside []string
}

// A Problem is something that is wrong with a pattern or a member.
type Problem struct {
	Pos                          Pos
	Topic, Group, Owner, Message string
}

// NeedsListing reports whether it takes the cluster's list of topics to know what the contract speaks of.
func (c *Contract) NeedsListing() bool {
	return c.Resolution == nil && (len(c.Families)+len(c.Policies) > 0 || slices.ContainsFunc(c.Groups, func(g *Group) bool { return g.Patterns != nil }))
}

// Resolve returns the contract with each live member of a family as a topic, and the groups' patterns filled in.
// A contract that is resolved already, or has no patterns, comes back as it is.
func (c *Contract) Resolve(s *cluster.Snapshot) *Contract {
	if !c.NeedsListing() {
		return c
	}
	live := make([]string, 0, len(s.Topics))
	for name, t := range s.Topics {
		if t.Present() {
			live = append(live, name)
		}
	}
	slices.Sort(live)
	all := c.Whole().withMembers(keep(live, c.isInEnvironment))
	out := all.pick(c.filter)
	out.Resolution = &Resolution{Conflicts: all.conflictsIn(c.filter)}
	out.Resolution.Undeclared, out.Resolution.SetAside = all.others(live, c.filter)
	if !s.Listing.Whole {
		out.Resolution.Gap = cmp.Or(s.Unreachable, s.Listing.Why, "the saved output may not list every topic")
		return out
	}
	out.Resolution.Empty = c.emptyPatterns(all)
	// A filter that only a family could satisfy must not pass by judging nothing.
	if err := out.checkPicked(c.filter); err != nil && out.Resolution.Empty == nil && out.Resolution.Conflicts == nil {
		out.Resolution.Empty = []Problem{{Message: err.Error()}}
	}
	return out
}

// With returns the contract with the named topics added, where families take them in. It needs no cluster.
func (c *Contract) With(names ...string) (*Contract, error) {
	if !c.NeedsListing() {
		return c, nil
	}
	var members []string
	for _, name := range names {
		if c.maker.familiesOf(name) == nil && !strings.HasPrefix(name, c.topicPrefix) || c.names(c.topicPrefix+name) {
			name = c.topicPrefix + name
		}
		members = append(members, name)
	}
	all := c.Whole().withMembers(slices.Compact(slices.Sorted(slices.Values(members))))
	if conflicts := all.Resolution.Conflicts; conflicts != nil {
		return nil, errors.New(conflicts[0].Message)
	}
	return all.pick(c.filter), nil
}

// WithSamples returns the contract with each family's sample as a topic, for the rules that need no cluster.
func (c *Contract) WithSamples() *Contract {
	if c.Resolution != nil || len(c.Families) == 0 {
		return c
	}
	out := *c
	out.Resolution, out.Topics = &Resolution{}, slices.Clone(c.Topics)
	for _, f := range c.Families {
		out.Topics = append(out.Topics, f.Sample)
	}
	slices.SortFunc(out.Topics, byName)
	return &out
}

// Whole returns the contract as it was before it was narrowed or resolved.
func (c *Contract) Whole() *Contract { return cmp.Or(c.whole, c) }

func byName(a, b *Topic) int { return strings.Compare(a.Name, b.Name) }

// withMembers takes sorted names.
func (c *Contract) withMembers(names []string) *Contract {
	out := *c
	out.whole, out.Resolution = c, &Resolution{}
	out.Topics, out.Declared, out.Groups = slices.Clone(c.Topics), slices.Clone(c.Declared), nil
	known, added := knownSettings{}, map[string]*Topic{}
	for _, name := range names {
		families := c.maker.familiesOf(name)
		if families == nil || c.names(name) {
			continue
		}
		out.Declared = append(out.Declared, name)
		t, err := c.maker.member(name, families, known)
		if err != nil {
			out.Resolution.Conflicts = append(out.Resolution.Conflicts, Problem{Pos: families[0].pos, Topic: name, Message: err.Error()})
			continue
		}
		out.Topics, added[name] = append(out.Topics, t), t
	}
	slices.SortFunc(out.Topics, byName)
	slices.Sort(out.Declared)
	for _, g := range c.Groups {
		g = g.reading(names, c.IsAbsent)
		for _, name := range g.Topics {
			if t := added[name]; t != nil && g.StartsAtEnd {
				t.LateReaders = append(t.LateReaders, g.Name)
			}
		}
		out.Groups = append(out.Groups, g)
	}
	return &out
}

// member makes a topic that has no entry of its own.
func (m *topicMaker) member(name string, families []*Family, known knownSettings) (*Topic, error) {
	if len(families) > 1 || families[0].varies {
		return m.make(name, entry{}, families, known)
	}
	t := *families[0].Sample
	t.Name, t.IsSample = name, false
	return &t, nil
}

// reading returns the group with those of some topics that its patterns match.
func (g *Group) reading(names []string, isAbsent func(string) bool) *Group {
	if g.Patterns == nil {
		return g
	}
	topics := map[string]bool{}
	for _, name := range g.Topics {
		topics[name] = true
	}
	for _, name := range names {
		if g.Matches(name) && !isAbsent(name) {
			topics[name] = true
		}
	}
	out := *g
	out.Topics = slices.Sorted(maps.Keys(topics))
	return &out
}

// Matches reports whether one of the group's patterns takes in a topic.
func (g *Group) Matches(topic string) bool {
	return slices.ContainsFunc(g.Patterns, func(p Pattern) bool { return p.Matches(topic) })
}

// MayRead reports whether the group reads a topic, or some member of the family of which it is the sample.
func (g *Group) MayRead(t *Topic) bool {
	if !t.IsSample {
		return slices.Contains(g.Topics, t.Name)
	}
	glob := AsGlob(t.Name)
	return slices.ContainsFunc(g.Topics, func(name string) bool { return Match(glob, name) }) ||
		slices.ContainsFunc(g.Patterns, func(p Pattern) bool { return overlap(glob, AsGlob(p.Text)) })
}

// emptyPatterns judges the patterns of a narrowed contract by all members, whatever the filter leaves of them.
func (c *Contract) emptyPatterns(all *Contract) (empty []Problem) {
	optional := map[string]bool{}
	for _, f := range all.Families {
		optional[AsGlob(f.Text)] = f.Optional
	}
	for _, f := range c.Families {
		if !f.Optional && !slices.ContainsFunc(all.Declared, func(name string) bool { return f.Matches(name) && !all.IsAbsent(name) }) {
			empty = append(empty, Problem{Pos: f.pos, Topic: f.Text, Owner: f.Sample.Owner, Message: "the family matches no topic"})
		}
	}
	for _, g := range c.Groups {
		for _, p := range g.Patterns {
			if g.Expect != Optional && !optional[AsGlob(p.Text)] && !slices.ContainsFunc(all.Group(g.Name).Topics, p.Matches) {
				empty = append(empty, Problem{Pos: g.Pos, Topic: p.Text, Group: g.Name, Owner: g.Owner, Message: "its pattern " + p.Text + " matches no topic"})
			}
		}
	}
	return empty
}

// conflictsIn keeps a conflict under any owner, since the topic's owner may be what is in doubt.
func (c *Contract) conflictsIn(f Filter) []Problem {
	kept := slices.DeleteFunc(slices.Clone(c.Resolution.Conflicts), func(p Problem) bool { return !anyOrNone(f.Topics, p.Topic, c.MatchTopic) })
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// isInEnvironment is false for the topics of other environments, which may share the cluster under a prefix of their own.
func (c *Contract) isInEnvironment(topic string) bool {
	return strings.HasPrefix(topic, c.topicPrefix) && !slices.ContainsFunc(c.otherPrefixes, func(prefix string) bool {
		return len(prefix) > len(c.topicPrefix) && strings.HasPrefix(topic, prefix)
	})
}

// others sorts out the live topics that are not among Topics.
func (c *Contract) others(live []string, f Filter) (undeclared, setAside []string) {
	if c.Policies == nil || f.Owners != nil || f.Groups != nil {
		return nil, nil
	}
	for _, name := range live {
		switch {
		case c.Topic(name) != nil, !anyOrNone(f.Topics, name, c.MatchTopic):
		case c.isInEnvironment(name) && !c.names(name):
			undeclared = append(undeclared, name)
		default:
			setAside = append(setAside, name)
		}
	}
	return undeclared, setAside
}
