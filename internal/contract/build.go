package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// build turns a checked and merged tree into a Contract.
func build(root *node) (*Contract, error) {
	cluster := root.get("cluster")
	c := &Contract{
		topicPrefix: root.get("prefix").get("topics").string(),
		groupPrefix: root.get("prefix").get("groups").string(),
		Cluster: Cluster{
			ID:      stated(cluster.get("id"), asText),
			Disk:    stated(cluster.get("disk"), units.Bytes),
			Brokers: stated(cluster.get("brokers"), count),
		},
	}
	if err := c.addTopics(root.get("topics"), root.get("profiles")); err != nil {
		return nil, err
	}
	if err := c.addGroups(root.get("groups")); err != nil {
		return nil, err
	}
	if err := c.addMigrations(root.get("migrations")); err != nil {
		return nil, err
	}
	c.addWaivers(root.get("waivers"))
	if len(c.Topics)+len(c.Groups)+len(c.Migrations) == 0 {
		return nil, errors.New("the contract declares no topic and no group, so there is nothing to judge")
	}
	return c, nil
}

// stated reads a scalar that its shape has already passed.
func stated[T any](n *node, read func(string) (T, error)) Stated[T] {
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

func (n *node) duration(fallback time.Duration) time.Duration {
	if d := stated(n, units.Period); d.IsStated() {
		return d.Value
	}
	return fallback
}

func (c *Contract) addTopics(topics, profiles *node) error {
	// A broken profile is an error before any topic uses it.
	for _, name := range profiles.names() {
		if _, err := withProfile(profiles.get(name), profiles, []string{name}); err != nil {
			return err
		}
	}
	settings := map[*node]Setting{} // a profile's values are read once
	foreignKeys := 0
	for _, name := range topics.names() {
		own := topics.get(name)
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
			Owner:       n.get("owner").string(),
			Description: n.get("description").string(),
			Partitions:  stated(n.get("partitions"), count),
			Replicas:    stated(n.get("replicas"), count),
			Config:      buildConfig(n.get("config"), settings),
			Ordered:     stated(n.get("ordered"), strconv.ParseBool).Value,
			Ungrouped:   stated(n.get("read_without_group"), strconv.ParseBool).Value,
		}
		if foreignKeys += countForeign(t.Config); foreignKeys > maxForeignKeys {
			return t.Pos.errorf("the topics have more than %s config keys between them that Apache Kafka does not know, the limit for a contract", phrase.Number(maxForeignKeys))
		}
		if state := n.get("state"); state.stated() {
			if t.State, err = buildState(state, c.topicPrefix); err != nil {
				return err
			}
		}
		c.Topics, c.Declared = append(c.Topics, t), append(c.Declared, t.Name)
	}
	return nil
}

func buildConfig(n *node, known map[*node]Setting) map[string]Setting {
	config := map[string]Setting{}
	for _, key := range n.names() {
		v := n.get(key)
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

func (c *Contract) addGroups(groups *node) error {
	for _, name := range groups.names() {
		n := groups.get(name)
		if !n.stated() {
			continue
		}
		g := &Group{
			Name:   c.groupPrefix + name,
			Pos:    n.pos,
			Owner:  n.get("owner").string(),
			Expect: cmp.Or(Expect(n.get("expect").string()), Running),
			MaxLag: stated(n.get("max_lag"), units.Int),

			StartsAtEnd: n.get("auto_offset_reset").string() == "latest",
		}
		for _, topic := range n.get("topics").strings() {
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
