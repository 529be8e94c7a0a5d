package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A topicMaker makes topics from all that speaks of them. From the strongest to the weakest, that is the
// topic's own entry, its families, and the defaults of their files. It does not change once the contract is built.
type topicMaker struct {
	prefix        string
	profiles, cap *Node
	defaults      fileDefaults
	families      []*Family
}

// An entry is a topic or a family as it is written, laid over its profile.
type entry struct {
	pos      Pos
	node     *Node
	profiles []string
	defaults []*Node // of each file that declares it
}

func (m *topicMaker) entry(section, name string, n *Node) (e entry, err error) {
	e.pos, e.profiles = n.pos, m.chain(n)
	if e.node, err = withProfile(n, m.profiles, nil); err != nil {
		return e, err
	}
	for _, defaults := range m.defaults.of(section, name, n.pos) {
		if n.Get("profile").Exists() {
			defaults = defaults.without("profile")
		}
		whole, err := withProfile(defaults, m.profiles, nil)
		if err != nil {
			return e, err
		}
		e.profiles, e.defaults = append(e.profiles, m.chain(defaults)...), append(e.defaults, whole.without("profile"))
	}
	return e, nil
}

// chain returns the profiles that an entry builds on. withProfile reports a circle.
func (m *topicMaker) chain(n *Node) (names []string) {
	for ref := n.Get("profile"); ref.stated() && !slices.Contains(names, ref.text); ref = m.profiles.Get(ref.text, "profile") {
		names = append(names, ref.text)
	}
	return names
}

func (m *topicMaker) familiesOf(name string) (families []*Family) {
	for _, f := range m.families {
		if f.Matches(name) {
			families = append(families, f)
		}
	}
	return families
}

// layered returns a topic's fields. Its own entry is the zero one if only families speak of it.
func layered(name string, own entry, families []*Family) (*Node, error) {
	var familyNodes, familyDefaults []*Node
	for _, f := range families {
		e := f.entryFor(name)
		familyNodes, familyDefaults = append(familyNodes, e.node), append(familyDefaults, e.defaults...)
	}
	n := own.node
	for _, peers := range [][]*Node{familyNodes, own.defaults, familyDefaults} {
		var agreed *Node
		for _, peer := range peers {
			var err error
			if agreed, err = agree(agreed, peer, n, []string{name}); err != nil {
				return nil, err
			}
		}
		n = overlay(agreed, n)
	}
	return n, nil
}

func (m *topicMaker) make(name string, own entry, families []*Family, known knownSettings) (*Topic, error) {
	n, err := layered(name, own, families)
	if err != nil {
		return nil, err
	}
	t := &Topic{
		Name:        name,
		Pos:         own.pos,
		Owner:       n.Get("owner").Text(),
		Description: n.Get("description").Text(),
		Partitions:  m.capped(n, "partitions"),
		Replicas:    m.capped(n, "replicas"),
		Ordered:     stated(n.Get("ordered"), strconv.ParseBool).Value,
		Ungrouped:   stated(n.Get("read_without_group"), strconv.ParseBool).Value,
		Profiles:    slices.Clone(own.profiles),
		state:       n.Get("state"),
	}
	for _, f := range families {
		t.Pos, t.Profiles = cmp.Or(t.Pos, f.pos), append(t.Profiles, f.profiles...)
	}
	t.Config, t.Unset = buildConfig(n.Get("config"), known)
	most := stated(m.cap.Get("replicas"), units.Int)
	if least, _ := topicconfig.Int(t.Config[topicconfig.MinInSync].Value); most.IsStated() && least > most.Value {
		t.Config[topicconfig.MinInSync] = Setting{Value: strconv.FormatInt(most.Value, 10), Pos: most.Pos}
	}
	if t.state.stated() {
		t.State, err = buildState(t.state, m.prefix)
	}
	return t, err
}

// capped lowers a count to the environment's cap. One that is not stated stays so.
func (m *topicMaker) capped(n *Node, field string) Stated[int] {
	own, most := stated(n.Get(field), count), stated(m.cap.Get(field), count)
	if most.IsStated() && own.Value > most.Value {
		return most
	}
	return own
}

// knownSettings has the config values that were read already, since many topics share those of a profile.
type knownSettings map[*Node]Setting

func buildConfig(n *Node, known knownSettings) (config map[string]Setting, unset map[string]Pos) {
	config = map[string]Setting{}
	for _, key := range n.names() {
		switch v := n.Get(key); {
		case !v.stated():
		case v.unset && unset == nil:
			unset = map[string]Pos{key: v.pos}
		case v.unset:
			unset[key] = v.pos
		default:
			if _, ok := known[v]; !ok {
				known[v] = readSetting(key, v)
			}
			config[key] = known[v]
		}
	}
	return config, unset
}

func readSetting(key string, v *Node) Setting {
	text := strings.TrimSpace(strings.Join(v.strings(), ","))
	value, err := topicconfig.Normalize(key, text)
	if err == nil && v.verbatim && hasUnit(text, value) {
		value, err = text, fmt.Errorf("%q has a unit, which Kafka refuses and only a topicguard file may have; write %s", text, value)
	}
	return Setting{Value: value, Invalid: err, Pos: v.pos}
}

// hasUnit reports whether it took a unit to read text as the value.
func hasUnit(text, value string) bool {
	_, isNumber := topicconfig.Int(value)
	_, err := units.Int(text)
	return isNumber && err != nil
}
