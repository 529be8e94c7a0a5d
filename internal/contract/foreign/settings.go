package foreign

import (
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
)

func (r *reader) add(name string, at node, labels ...node) *topic {
	t := &topic{Declaration: contract.Declaration{Name: name, Pos: at.Pos(), Config: map[string]node{}}, labels: labels}
	r.topics = append(r.topics, t)
	return t
}

// count returns a number of partitions or replicas, if there is one.
func (r *reader) count(parent node, name string) node {
	n := parent.Get(name)
	if n.IsBlank() {
		r.fail(n, "%s has no value, as when a template's variable is not set; give it one, or leave it out", name)
	}
	if !r.is(n.IsScalar(), n, name, "a number") {
		return nil
	}
	return n
}

// orDefault takes -1 as the tools that hand it to Kafka do: for the broker's default.
func orDefault(count node) node {
	if count.Text() == "-1" {
		return nil
	}
	return count
}

// configure lays a mapping of Kafka's keys over a topic's. A list stands for its items with commas between.
func (r *reader) configure(t *topic, config node) { r.configureWith(t, config, false) }

func (r *reader) configureWith(t *topic, config node, nullIsEmpty bool) {
	for _, key := range config.Names() {
		switch value := config.Get(key); {
		case !r.rendered(value, key):
		case !value.HasValue() && !nullIsEmpty:
			r.warn(value, "%s has no value, so it is left out", key)
		case value.IsMapping():
			r.fail(value, "%s must be a single value or a list", key)
		default:
			t.Config[key] = contract.Scalar(strings.Join(r.texts(config, key), ","), value.Pos())
		}
	}
}

// findOwners takes each topic's owner from the named label, or else from the usual ones.
func (r *reader) findOwners(topics []*topic, label string) {
	names, found := []string{"owner", "team"}, false
	if label != "" {
		names = []string{label}
	}
	for _, t := range topics {
		for _, name := range names {
			if i := slices.IndexFunc(t.labels, func(labels node) bool { return labels.Get(name).Text() != "" }); i >= 0 {
				t.Owner, found = t.labels[i].Get(name), true
				r.rendered(t.Owner, t.Owner.Text())
				break
			}
		}
	}
	if label != "" && !found && len(topics) > 0 {
		r.warn(contract.Scalar("", topics[0].Pos), "no topic has the label %s, from which owners are taken", label)
	}
}

func (r *reader) addGroup(id, owner string, topics []string, at node) {
	g := r.groups[id]
	if g == nil {
		g = &contract.Group{Name: id, Pos: at.Pos(), Owner: owner, Expect: contract.Running}
		r.groups[id] = g
	}
	g.Topics = append(g.Topics, topics...)
}

func (r *reader) sortedGroups() (groups []*contract.Group) {
	for _, id := range slices.Sorted(maps.Keys(r.groups)) {
		g := r.groups[id]
		slices.Sort(g.Topics)
		g.Topics, groups = slices.Compact(g.Topics), append(groups, g)
	}
	return groups
}

func isTrue(n node) bool  { return strings.EqualFold(n.Text(), "true") }
func isFalse(n node) bool { return strings.EqualFold(n.Text(), "false") }
