package contract

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// Draft writes topics and groups, in the order given, as a person would: in
// human units, with shared settings in profiles. It leaves out counts of zero
// and max_lag. Of a state section that was not worked out it writes a stub.
func Draft(topics []*Topic, groups []*Group, found Surveyed) ([]byte, error) {
	profilesNode, familiesNode, topicsNode, groupsNode := block(), block(), block(), block()
	inFamily := map[*Topic]bool{}
	for _, f := range findFamilies(topics, found) {
		f.addTo(familiesNode, topicsNode, found)
		for _, t := range f.members {
			inFamily[t] = true
		}
	}
	topics = keep(topics, func(t *Topic) bool { return !inFamily[t] })
	profiles := findProfiles(topics)
	for _, p := range profiles {
		p.addTo(put(profilesNode, p.name, block()))
	}
	for _, t := range topics {
		put(topicsNode, t.Name, draftTopic(t, profiles, found))
	}
	for _, g := range groups {
		put(groupsNode, g.Name, draftGroup(g))
	}
	out := bytes.NewBufferString("version: 1\n")
	for i, n := range []*yaml.Node{profilesNode, familiesNode, topicsNode, groupsNode} {
		if n.Content == nil {
			continue
		}
		section := block()
		put(section, []string{"profiles", "families", "topics", "groups"}[i], n)
		out.WriteString("\n")
		enc := yaml.NewEncoder(out)
		enc.SetIndent(2)
		if err := enc.Encode(section); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func draftTopic(t *Topic, profiles []profile, found Surveyed) *yaml.Node {
	n := block()
	base, own := bestProfile(settingsOf(t), profiles)
	putText(n, "profile", base)
	putText(n, "owner", t.Owner)
	putText(n, "description", t.Description)
	if t.Ungrouped {
		put(n, "read_without_group", plain("true"))
	}
	own.addTo(n)
	switch state, worked := found.States[t.Name]; {
	case worked:
		put(n, "state", state.node())
	case t.State != nil:
		put(n, "state", stubState())
	case len(own.config) == 0 && t.Description == "":
		n.Style = yaml.FlowStyle
	}
	return n
}

func stubState() *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, LineComment: "to fill in: key, value, tombstones, source"}
}

func draftGroup(g *Group) *yaml.Node {
	n := block()
	putText(n, "owner", g.Owner)
	if len(g.Topics) > 0 {
		list := put(n, "topics", &yaml.Node{Kind: yaml.SequenceNode})
		for _, name := range g.Topics {
			list.Content = append(list.Content, literal(name))
		}
		if len(g.Topics) <= 4 {
			list.Style = yaml.FlowStyle
		}
	}
	if g.Expect != Running {
		putText(n, "expect", string(g.Expect))
	}
	return n
}

func (s settings) addTo(n *yaml.Node) {
	for _, field := range slices.Sorted(maps.Keys(s.counts)) {
		put(n, field, plain(s.counts[field]))
	}
	if len(s.config) > 0 {
		config := put(n, "config", block())
		for _, key := range slices.Sorted(maps.Keys(s.config)) {
			put(config, key, plain(s.config[key]))
		}
	}
}

// spell gives a value its unit, where that reads back the same and is no longer than the number.
func spell(key, value string) string {
	value = strings.TrimSpace(value)
	human := topicconfig.Human(key, value)
	if back, err := topicconfig.Normalize(key, human); err == nil && back == value && len(human) <= len(value) {
		return human
	}
	return value
}

func block() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

// literal is quoted wherever YAML would read it as anything but a string.
func literal(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// plain leaves numbers and booleans bare.
func plain(text string) *yaml.Node {
	if _, err := strconv.ParseFloat(text, 64); err == nil || text == "true" || text == "false" {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	}
	return literal(text)
}

func put(n *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	n.Content = append(n.Content, literal(key), value)
	return value
}

func putText(n *yaml.Node, key, text string) {
	if text != "" {
		put(n, key, literal(text))
	}
}
