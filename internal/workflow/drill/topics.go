package drill

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

// Select narrows a contract to the topics to drill: the named ones, or else every
// state topic. Without a contract, any topic can be named.
func Select(c *contract.Contract, names []string) (*contract.Contract, error) {
	out := contract.Contract{}
	if c != nil {
		out = *c
	}
	out.Topics = slices.DeleteFunc(slices.Clone(out.Topics), func(t *contract.Topic) bool { return len(names) > 0 || t.State == nil })
	for _, name := range names {
		picked := []*contract.Topic{{Name: name}}
		if c != nil {
			picked = slices.DeleteFunc(slices.Clone(c.Topics), func(t *contract.Topic) bool { return !c.MatchTopic(name, t.Name) })
		}
		// A slip must not pass by drilling a topic without its source.
		if len(picked) == 0 && (c.Resolution == nil || c.Resolution.Gap == "") {
			return nil, fmt.Errorf("the contract has no topic %q%s", name, phrase.Suggest(name, c.Declared))
		}
		out.Topics = append(out.Topics, picked...)
	}
	out.Absent, out.Resolution = nil, problemsOf(c, names)
	if r := out.Resolution; len(out.Topics) == 0 && (r == nil || r.Gap == "" && r.Empty == nil && r.Conflicts == nil) {
		return nil, errors.New("name a topic, or give one a state section in the contract")
	}
	slices.SortFunc(out.Topics, func(a, b *contract.Topic) int { return strings.Compare(a.Name, b.Name) })
	out.Topics = slices.CompactFunc(out.Topics, func(a, b *contract.Topic) bool { return a.Name == b.Name })
	for i, t := range out.Topics {
		topic, state := *t, contract.DefaultState()
		if t.State != nil {
			*state = *t.State
		} else {
			state.Key.Format, state.Value.Format = "", ""
		}
		topic.State, out.Topics[i] = state, &topic
	}
	return &out, nil
}

// problemsOf keeps what is wrong with the families that would be drilled.
func problemsOf(c *contract.Contract, names []string) *contract.Resolution {
	if c == nil || c.Resolution == nil {
		return nil
	}
	r := contract.Resolution{Gap: c.Resolution.Gap}
	for _, p := range c.Resolution.Empty {
		hasState := func(f *contract.Family) bool { return f.Text == p.Topic && f.Sample.State != nil }
		if len(names) == 0 && p.Group == "" && slices.ContainsFunc(c.Families, hasState) {
			r.Empty = append(r.Empty, p)
		}
	}
	for _, p := range c.Resolution.Conflicts {
		if len(names) == 0 || slices.ContainsFunc(names, func(glob string) bool { return c.MatchTopic(glob, p.Topic) }) {
			r.Conflicts = append(r.Conflicts, p)
		}
	}
	return &r
}
