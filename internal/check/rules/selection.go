package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A Selection is the rules that a run judges. The zero value has them all.
type Selection struct {
	left  map[string]bool
	named []string // what --only was given
}

// Select reads --only and --skip, which take rule ids and areas.
func Select(only, skip []string) (Selection, error) {
	for _, name := range slices.Concat(only, skip) {
		if err := checkName(name); err != nil {
			return Selection{}, err
		}
	}
	s := Selection{named: only}.Skip(skip...)
	if len(only) > 0 {
		s = s.Only(only...)
	}
	return s, nil
}

func (r *Rule) matches(name string) bool { return name == r.Area() || contract.Match(name, r.ID) }

func (r *Rule) namedIn(names []string) bool { return slices.ContainsFunc(names, r.matches) }

func checkName(name string) error {
	var names []string
	for _, r := range All() {
		if r.matches(name) {
			return nil
		}
		names = append(names, r.ID, r.Area())
	}
	return fmt.Errorf("there is no rule or area %q%s", name, phrase.Suggest(name, names))
}

// Has reports whether the rule is judged.
func (s Selection) Has(id string) bool { return !s.left[id] }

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
	for _, r := range All() {
		if s.Has(r.ID) && r.appliesTo(c) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func (s Selection) without(drop func(*Rule) bool) Selection {
	out := Selection{left: map[string]bool{}, named: s.named}
	maps.Copy(out.left, s.left)
	for _, r := range All() {
		if drop(r) {
			out.left[r.ID] = true
		}
	}
	return out
}

// Skipped names what a command leaves out: an area where that is all of it, else single rules.
func (s Selection) Skipped(command string) []string {
	rules := slices.DeleteFunc(All(), func(r *Rule) bool { return !r.judgedBy(command) })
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
	return slices.ContainsFunc(All(), func(r *Rule) bool { return r.judgedBy(command) && s.Has(r.ID) && r.appliesTo(c) })
}

// Query says what must be read to judge the contract by the selected rules.
func (s Selection) Query(c *contract.Contract) cluster.Query {
	var need reads
	for _, r := range All() {
		if s.Has(r.ID) && r.appliesTo(c) {
			need |= r.reads
		}
	}
	q := cluster.Query{AllTopics: need&listing != 0 && !c.Narrowed(), Brokers: need&brokers != 0, Offsets: map[string][]string{}}
	q.MaxLag, q.Replicas = map[string]int64{}, map[string]int{}
	for _, t := range c.Topics {
		if need&(topics|configs) != 0 {
			q.Topics = append(q.Topics, t.Name)
		}
		if need&reassignments != 0 && hasReplicas(t) {
			q.Replicas[t.Name] = t.Replicas.Value
		}
		if need&configs != 0 {
			q.Configs = append(q.Configs, t.Name)
		}
	}
	for _, g := range c.Groups {
		if need&groups != 0 {
			q.Groups, q.Topics = append(q.Groups, g.Name), append(q.Topics, g.Topics...)
		}
		if need&backlogs != 0 && hasMaxLag(g) {
			q.Offsets[g.Name], q.MaxLag[g.Name] = g.Topics, g.MaxLag.Value
		}
		if hasTopics(g) && (need&commits != 0 || need&commitsIfNoJoins != 0 && g.Expect == contract.Offsets) {
			q.Offsets[g.Name] = g.Topics
		}
	}
	slices.Sort(q.Topics)
	q.Topics = slices.Compact(q.Topics)
	return q
}
