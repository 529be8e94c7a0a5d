package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// build turns a checked and merged tree into a Contract.
func build(root *Node) (*Contract, error) {
	cluster := root.Get("cluster")
	c := &Contract{
		topicPrefix: root.Get("prefix", "topics").Text(),
		groupPrefix: root.Get("prefix", "groups").Text(),
		Clusters:    buildClusters(root.Get("clusters")),
		Cluster: Cluster{
			ID:      stated(cluster.Get("id"), asText),
			Disk:    stated(cluster.Get("disk"), units.Bytes),
			Brokers: stated(cluster.Get("brokers"), count),
		},
	}
	if err := c.addTopics(root.Get("topics"), root.Get("profiles")); err != nil {
		return nil, err
	}
	if err := c.addGroups(root.Get("groups")); err != nil {
		return nil, err
	}
	if err := c.addMigrations(root.Get("migrations")); err != nil {
		return nil, err
	}
	c.addWaivers(root.Get("waivers"))
	if len(c.Topics)+len(c.Groups)+len(c.Migrations) == 0 {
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

func (c *Contract) addTopics(topics, profiles *Node) error {
	// A broken profile is an error before any topic uses it.
	for _, name := range profiles.names() {
		if _, err := withProfile(profiles.Get(name), profiles, []string{name}); err != nil {
			return err
		}
	}
	settings := map[*Node]Setting{} // a profile's values are read once
	foreignKeys := 0
	for _, name := range topics.names() {
		own := topics.Get(name)
		if !own.stated() {
			continue // removed by an environment
		}
		n, err := withProfile(own, profiles, nil)
		if err != nil {
			return err
		}
		t := &Topic{
			Name:        c.topicPrefix + name,
			Pos:         own.pos,
			Owner:       n.Get("owner").Text(),
			Description: n.Get("description").Text(),
			Partitions:  stated(n.Get("partitions"), count),
			Replicas:    stated(n.Get("replicas"), count),
			Config:      buildConfig(n.Get("config"), settings),
			Ordered:     stated(n.Get("ordered"), strconv.ParseBool).Value,
			Ungrouped:   stated(n.Get("read_without_group"), strconv.ParseBool).Value,
		}
		if foreignKeys += countForeign(t.Config); foreignKeys > maxForeignKeys {
			return t.Pos.errorf("the topics have more than %s config keys between them that Apache Kafka does not know, the limit for a contract", phrase.Number(maxForeignKeys))
		}
		if state := n.Get("state"); state.stated() {
			if t.State, err = buildState(state, c.topicPrefix); err != nil {
				return err
			}
		}
		c.Topics, c.Declared = append(c.Topics, t), append(c.Declared, t.Name)
	}
	return nil
}

func buildConfig(n *Node, known map[*Node]Setting) map[string]Setting {
	config := map[string]Setting{}
	for _, key := range n.names() {
		v := n.Get(key)
		if !v.stated() {
			continue
		}
		if _, ok := known[v]; !ok {
			text := strings.TrimSpace(strings.Join(v.strings(), ","))
			value, err := topicconfig.Normalize(key, text)
			if err == nil && v.verbatim && hasUnit(text, value) {
				value, err = text, fmt.Errorf("%q has a unit, which Kafka refuses and only a topicguard file may have; write %s", text, value)
			}
			known[v] = Setting{Value: value, Invalid: err, Pos: v.pos}
		}
		config[key] = known[v]
	}
	return config
}

func countForeign(config map[string]Setting) (n int) {
	for key := range config {
		if !topicconfig.IsKnown(key) {
			n++
		}
	}
	return n
}

// hasUnit reports whether it took a unit to read text as the value.
func hasUnit(text, value string) bool {
	_, isNumber := topicconfig.Int(value)
	_, err := units.Int(text)
	return isNumber && err != nil
}

func (c *Contract) addGroups(groups *Node) error {
	for _, name := range groups.names() {
		n := groups.Get(name)
		if !n.stated() {
			continue
		}
		g := &Group{
			Name:   c.groupPrefix + name,
			Pos:    n.pos,
			Owner:  n.Get("owner").Text(),
			Expect: cmp.Or(Expect(n.Get("expect").Text()), Running),
			MaxLag: stated(n.Get("max_lag"), units.Int),

			StartsAtEnd: n.Get("auto_offset_reset").Text() == "latest",
		}
		for _, topic := range n.Get("topics").strings() {
			g.Topics = append(g.Topics, c.topicPrefix+topic)
		}
		slices.Sort(g.Topics)
		g.Topics = slices.Compact(g.Topics)
		if g.MaxLag.IsStated() && len(g.Topics) == 0 {
			return g.MaxLag.Pos.errorf("max_lag needs the group's topics")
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
