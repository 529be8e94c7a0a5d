package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	s := Selection{left: map[string]bool{}, named: only}
	for _, r := range All() {
		if len(only) > 0 && !r.in(only) || r.in(skip) {
			s.left[r.ID] = true
		}
	}
	return s, nil
}

func (r *Rule) matches(name string) bool { return name == r.Area() || contract.Match(name, r.ID) }

func (r *Rule) in(names []string) bool { return slices.ContainsFunc(names, r.matches) }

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
	return s.without(func(r *Rule) bool { return !r.in(names) })
}

// Skip takes some rule ids and areas out of the selection.
func (s Selection) Skip(names ...string) Selection {
	return s.without(func(r *Rule) bool { return r.in(names) })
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

func (r *Rule) judgedBy(command string) bool {
	switch {
	case r.Area() == "waiver": // it says nothing of the cluster
		return false
	case command == "lint":
		return r.lint != nil
	case command == "guard", command == "watch":
		return r.judgedBy("check") || r.by == "guard"
	case strings.HasPrefix(command, "migrate"):
		return r.by == "migrate"
	case command == "rehearse", command == "probe":
		return r.by == command
	case command == "drill":
		return r.by == command || r.Area() == "state" && r.check != nil
	}
	return r.check != nil || r.by == command
}

// Judges reports whether a command would judge anything in the contract.
func (s Selection) Judges(command string, c *contract.Contract) bool {
	return slices.ContainsFunc(All(), func(r *Rule) bool { return r.judgedBy(command) && s.Has(r.ID) && r.hasSubject(c) })
}

func (r *Rule) hasSubject(c *contract.Contract) bool {
	switch r.ID {
	case TopicPartitions:
		return slices.ContainsFunc(c.Topics, hasPartitions)
	case TopicReplicas:
		return slices.ContainsFunc(c.Topics, hasReplicas)
	case ConfigDrift, ConfigInherited, ConfigInvalid, ConfigNeverApplied, "config/unknown-key":
		return slices.ContainsFunc(c.Topics, hasConfig)
	case "state/tombstone-window", "state/tombstone-margin":
		return slices.ContainsFunc(c.Topics, hasWindow)
	case GroupLag:
		return slices.ContainsFunc(c.Groups, hasMaxLag)
	case GroupOutOfRange:
		return slices.ContainsFunc(c.Groups, hasTopics)
	}
	switch r.Area() {
	case "topic", "config":
		return len(c.Topics) > 0
	case "group":
		return len(c.Groups) > 0
	case "state":
		return slices.ContainsFunc(c.Topics, isState)
	}
	return (r.ID != ClusterID || c.Cluster.ID.IsStated()) && (r.ID != diskID || c.Cluster.Disk.IsStated())
}

// Query says what must be read to judge the contract by the selected rules.
func (s Selection) Query(c *contract.Contract) cluster.Query {
	var need reads
	for _, r := range All() {
		if s.Has(r.ID) && r.hasSubject(c) {
			need |= r.reads
		}
	}
	q := cluster.Query{AllTopics: need&listing != 0 && !c.Narrowed(), Brokers: need&brokers != 0, Offsets: map[string][]string{}}
	q.MaxLag, q.Replicas = map[string]int64{}, map[string]int{}
	for _, t := range c.Topics {
		if need&(topics|configs) != 0 {
			q.Topics = append(q.Topics, t.Name)
		}
		if s.Has(TopicReplicas) && hasReplicas(t) {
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
		if s.Has(GroupLag) && hasMaxLag(g) {
			q.Offsets[g.Name], q.MaxLag[g.Name] = g.Topics, g.MaxLag.Value
		}
		if hasTopics(g) && (s.Has(GroupOutOfRange) || s.Has(GroupMissing) && g.Expect == contract.Offsets) {
			q.Offsets[g.Name] = g.Topics
		}
	}
	slices.Sort(q.Topics)
	q.Topics = slices.Compact(q.Topics)
	return q
}
