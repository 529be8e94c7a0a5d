package contract

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// build turns a checked and merged tree into a Contract.
func build(root *Node, defaults fileDefaults, envs []string) (*Contract, error) {
	cluster := root.Get("cluster")
	c := &Contract{
		Envs:         envs,
		environments: root.Get("environments").names(),
		topicPrefix:  root.Get("prefix", "topics").Text(),
		groupPrefix:  root.Get("prefix", "groups").Text(),
		Clusters:     buildClusters(root.Get("clusters")),
		Cluster: Cluster{
			ID:      stated(cluster.Get("id"), asText),
			Disk:    stated(cluster.Get("disk"), units.Bytes),
			Brokers: stated(cluster.Get("brokers"), count),
		},
	}
	c.maker = &topicMaker{prefix: c.topicPrefix, profiles: root.Get("profiles"), cap: root.Get("cap"), defaults: defaults}
	for _, part := range []struct {
		section string
		add     func(*Node) error
	}{
		{"profiles", checkProfiles}, {"families", c.maker.addFamilies}, {"topics", c.addTopics}, {"groups", c.addGroups},
		{"migrations", c.addMigrations}, {"policies", c.addPolicies}, {"approvals", c.addApprovals},
	} {
		if err := part.add(root.Get(part.section)); err != nil {
			return nil, err
		}
	}
	c.Families, c.waivers, c.approvals = c.maker.families, root.Get("waivers"), root.Get("approvals")
	c.addWaivers(root.Get("waivers"))
	if len(c.Declared)+len(c.Families)+len(c.Groups)+len(c.Migrations)+len(c.Policies) == 0 {
		return nil, errors.New("the contract declares no topic and no group, so there is nothing to judge")
	}
	return c, nil
}

// stated reads a scalar that its shape has already passed.
func stated[T any](n *Node, read func(string) (T, error)) Stated[T] {
	if !n.is(scalar) {
		return Stated[T]{}
	}
	value, _ := read(n.text)
	return Stated[T]{value, n.pos}
}

func asText(text string) (string, error) { return text, nil }

func count(text string) (int, error) {
	n, err := units.Int(text)
	return int(n), err
}

// statedOr is stated's value, or the fallback for a field that is left out.
func statedOr[T any](n *Node, read func(string) (T, error), fallback T) T {
	if s := stated(n, read); s.IsStated() {
		return s.Value
	}
	return fallback
}

// checkProfiles makes a broken profile an error before any topic uses it.
func checkProfiles(profiles *Node) error {
	for _, name := range profiles.names() {
		if _, err := withProfile(profiles.Get(name), profiles, []string{name}); err != nil {
			return err
		}
	}
	return nil
}

// addTopics adds those that have an entry, and those that a family lists.
func (c *Contract) addTopics(topics *Node) error {
	for _, name := range topics.names() {
		if topics.Get(name).stated() { // or an environment has removed it
			c.Declared = append(c.Declared, c.topicPrefix+name)
		}
	}
	for _, f := range c.maker.families {
		listed, err := f.listed()
		if err != nil {
			return err
		}
		c.Declared = append(c.Declared, slices.DeleteFunc(listed, func(name string) bool { return !f.Matches(name) })...)
	}
	slices.Sort(c.Declared)
	c.Declared = slices.Compact(c.Declared)
	known, foreignKeys := knownSettings{}, 0
	for _, name := range c.Declared {
		n := topics.Get(c.BareTopic(name))
		t, err := c.namedTopic(name, n, known)
		if err != nil {
			return err
		}
		if isAbsent(n) {
			c.Absent = append(c.Absent, &Topic{Name: name, Pos: n.Get("absent").pos, Owner: t.Owner, Description: t.Description})
			continue
		}
		if foreignKeys += countForeign(t.Config); foreignKeys > maxForeignKeys {
			return t.Pos.errorf("the topics have more than %s config keys between them that Apache Kafka does not know, the limit for a contract", phrase.Number(maxForeignKeys))
		}
		c.Topics = append(c.Topics, t)
	}
	return nil
}

func (c *Contract) namedTopic(name string, n *Node, known knownSettings) (_ *Topic, err error) {
	var own entry
	if n.stated() {
		if own, err = c.maker.entry("topics", c.BareTopic(name), n); err != nil {
			return nil, err
		}
	}
	return c.maker.make(name, own, c.maker.familiesOf(name), known)
}

func countForeign(config map[string]Setting) (n int) {
	for key := range config {
		if !topicconfig.IsKnown(key) {
			n++
		}
	}
	return n
}

func (c *Contract) addGroups(groups *Node) error {
	for _, name := range groups.names() {
		if !groups.Get(name).stated() {
			continue
		}
		g, err := c.buildGroup(name, groups.Get(name))
		if err != nil {
			return err
		}
		for _, name := range g.Topics {
			if t := c.Topic(name); t != nil && g.StartsAtEnd {
				t.LateReaders = append(t.LateReaders, g.Name)
			}
		}
		c.Groups = append(c.Groups, g)
	}
	return nil
}

func (c *Contract) buildGroup(name string, n *Node) (_ *Group, err error) {
	var owner *Node
	for _, defaults := range c.maker.defaults.of("groups", name, n.pos) {
		if owner, err = agree(owner, defaults.Get("owner"), n.Get("owner"), []string{name, "owner"}); err != nil {
			return nil, err
		}
	}
	g := &Group{
		Name:   c.groupPrefix + name,
		Pos:    n.pos,
		Owner:  overlay(owner, n.Get("owner")).Text(),
		Expect: cmp.Or(Expect(n.Get("expect").Text()), Running),
		MaxLag: stated(n.Get("max_lag"), units.Int),

		StartsAtEnd: n.Get("auto_offset_reset").Text() == "latest",
	}
	for _, topic := range n.Get("topics").Items() {
		if err := c.addRead(g, topic); err != nil {
			return nil, err
		}
	}
	slices.Sort(g.Topics)
	g.Topics = slices.Compact(g.Topics)
	if g.MaxLag.IsStated() && len(g.Topics)+len(g.Patterns) == 0 {
		return nil, g.MaxLag.Pos.errorf("max_lag needs the group's topics")
	}
	for _, list := range n.Get("joins").Items() {
		join := Stated[[]string]{Pos: list.pos}
		for _, topic := range list.strings() {
			join.Value = append(join.Value, c.topicPrefix+topic)
		}
		if len(join.Value) < 2 || isPattern(strings.Join(join.Value, "")) {
			return nil, list.pos.errorf("a join is a list of two or more topics by name, as in joins: [[orders, payments]]")
		}
		g.Joins = append(g.Joins, join)
	}
	return g.reading(c.Declared, c.IsAbsent), nil
}

func (c *Contract) addRead(g *Group, topic *Node) error {
	name := c.topicPrefix + topic.text
	if c.IsAbsent(name) {
		return topic.pos.errorf("the group %s reads %s, which is declared absent", g.Name, name)
	}
	if !isPattern(topic.text) {
		g.Topics = append(g.Topics, name)
		return nil
	}
	p, err := parsePattern(c.topicPrefix, topic.text)
	if err != nil {
		return topic.pos.errorf("the pattern %q: %v", topic.text, err)
	}
	g.Patterns = append(g.Patterns, p)
	return nil
}
