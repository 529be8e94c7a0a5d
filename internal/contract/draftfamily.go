package contract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A DraftState is a state section that was worked out from a topic and its table. What is empty is left out.
type DraftState struct {
	KeyFormat, ValueFormat Format
	Envelope               Envelope
	URL, Table             string
	Naming                 Naming
	Key, Fields            []Pair
}

// Surveyed is what a draft knows beyond its topics. The zero value proposes no family.
type Surveyed struct {
	// Live has all topics of the cluster, drafted or not.
	Live   []string
	States map[string]DraftState
}

func (s DraftState) node() *yaml.Node {
	n := block()
	section := func(name string, fields ...string) *yaml.Node {
		flow := put(n, name, &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle})
		for pair := range slices.Chunk(fields, 2) {
			putText(flow, pair[0], pair[1])
		}
		return flow
	}
	section("key", "format", string(s.KeyFormat))
	section("value", "format", string(s.ValueFormat), "envelope", string(s.Envelope))
	source := section("source", "url", s.URL, "table", s.Table, "naming", string(s.Naming))
	for i, pairs := range [][]Pair{s.Key, s.Fields} {
		if pairs == nil {
			continue
		}
		columns := put(source, []string{"key", "fields"}[i], block())
		for _, p := range pairs {
			putText(columns, p.Field, p.To)
		}
	}
	return n
}

// A draftFamily is topics whose names differ in one part between dots.
type draftFamily struct {
	before, after string
	members       []*Topic
	model         *Topic // has the settings that most members have
}

// worthAFamily is the fewest topics alike that are taken for more than chance.
const worthAFamily = 4

func (f draftFamily) part(topic string) string {
	return strings.TrimSuffix(strings.TrimPrefix(topic, f.before), f.after)
}

// state returns a member's section, with {table} for its own part of the name.
func (f draftFamily) state(t *Topic, found Surveyed) (_ DraftState, has bool) {
	s, has := found.States[t.Name]
	if start, ok := strings.CutSuffix(s.Table, f.part(t.Name)); ok {
		s.Table = start + "{table}"
	}
	return s, has
}

// findFamilies returns families that share no topic, the largest first.
func findFamilies(topics []*Topic, found Surveyed) (families []draftFamily) {
	if found.Live == nil {
		return nil
	}
	alike := map[[2]string][]*Topic{}
	for _, t := range topics {
		parts := strings.SplitAfter(t.Name, ".")
		for i := 0; i < len(parts) && len(parts) > 1; i++ {
			after := strings.Join(parts[i+1:], "")
			if after != "" {
				after = "." + after
			}
			around := [2]string{strings.Join(parts[:i], ""), after}
			alike[around] = append(alike[around], t)
		}
	}
	maps.DeleteFunc(alike, func(_ [2]string, members []*Topic) bool { return len(members) < worthAFamily })
	taken := map[*Topic]bool{}
	for _, around := range slices.SortedFunc(maps.Keys(alike), func(a, b [2]string) int {
		return cmp.Or(len(alike[b])-len(alike[a]), slices.Compare(a[:], b[:]))
	}) {
		f := draftFamily{before: around[0], after: around[1], members: alike[around]}
		if slices.ContainsFunc(f.members, func(t *Topic) bool { return taken[t] }) || !f.agrees(found) || f.takesInOthers(found.Live) {
			continue
		}
		for _, t := range f.members {
			taken[t] = true
		}
		families = append(families, f)
	}
	return families
}

// agrees picks the model. Most members must equal it, and the others only add to it or change its values.
func (f *draftFamily) agrees(found Surveyed) bool {
	stateOf := func(t *Topic) string {
		s, has := f.state(t, found)
		return fmt.Sprint(s, has, t.State != nil)
	}
	uses, most := map[string]int{}, 0
	for _, t := range f.members {
		s := settingsOf(t)
		id := fmt.Sprint(s.counts, s.config)
		if uses[id]++; uses[id] > most {
			f.model, most = t, uses[id]
		}
	}
	return most >= worthAFamily && 2*most > len(f.members) && !slices.ContainsFunc(f.members, func(t *Topic) bool {
		_, fits := f.own(t)
		return !fits || stateOf(t) != stateOf(f.model)
	})
}

// own returns what a member must state for itself.
func (f draftFamily) own(t *Topic) (settings, bool) {
	s, base := settingsOf(t), settingsOf(f.model)
	counts, fitsCounts := beyond(s.counts, base.counts)
	config, fitsConfig := beyond(s.config, base.config)
	return settings{counts, config, t.Name}, fitsCounts && fitsConfig
}

// takesInOthers reports whether the pattern, which also matches across dots, would judge a topic that is no member.
func (f draftFamily) takesInOthers(live []string) bool {
	p, err := parsePattern("", f.before+"*"+f.after)
	return err != nil || len(keep(live, p.Matches)) != len(f.members)
}

func (f draftFamily) addTo(families, topics *yaml.Node, found Surveyed) {
	name, n := "name", block()
	settingsOf(f.model).addTo(n)
	if config := n.Content; len(f.model.Config) > 0 && len(f.model.Config) <= 3 {
		config[len(config)-1].Style = yaml.FlowStyle
	}
	if s, has := f.state(f.model, found); has {
		name = "table"
		put(n, "state", s.node()).Style = yaml.FlowStyle
	} else if f.model.State != nil {
		put(n, "state", stubState())
	}
	// Without these, a member that is gone would not be missed.
	each := put(put(n, "each", &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}), name, &yaml.Node{Kind: yaml.SequenceNode})
	for _, t := range f.members {
		each.Content = append(each.Content, literal(f.part(t.Name)))
		if own, _ := f.own(t); own.size() > 0 {
			own.addTo(put(topics, t.Name, &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}))
		}
	}
	put(families, f.before+"{"+name+"}"+f.after, n)
}
