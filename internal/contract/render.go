package contract

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
)

// A Rendering is a part of a contract as plain maps, lists and scalars. It leaves out what is not stated.
type Rendering = map[string]any

// Render returns the contract with its files, environments, profiles, defaults and families applied.
// Config values are as Kafka takes them. Variables are not expanded, and passwords are redacted.
func (c *Contract) Render() Rendering {
	topics, groups, families, policies := Rendering{}, Rendering{}, Rendering{}, Rendering{}
	for _, t := range c.Topics {
		topics[t.Name] = t.render()
	}
	for _, t := range c.Absent {
		topics[t.Name] = set(t.render(), "absent", true)
	}
	for _, f := range c.Families {
		families[f.Text] = set(f.Sample.render(), "optional", f.Optional)
	}
	for _, g := range c.Groups {
		groups[g.Name] = g.render()
	}
	for _, p := range c.Policies {
		policies[p.Name] = p.node.render(policyShape)
	}
	out := Rendering{"version": 1, "topics": topics, "groups": groups}
	set(out, "cluster", set(set(set(Rendering{}, "id", c.Cluster.ID.Value), "disk", c.Cluster.Disk.Value), "brokers", c.Cluster.Brokers.Value))
	set(out, "families", families)
	set(out, "policies", policies)
	set(out, "waivers", c.waivers.render(sections["waivers"]))
	return set(out, "approvals", c.approvals.render(sections["approvals"]))
}

// set leaves out a value that is zero or empty.
func set(r Rendering, name string, value any) Rendering {
	switch v := value.(type) {
	case Rendering:
		if len(v) == 0 {
			return r
		}
	case []any:
		if len(v) == 0 {
			return r
		}
	default:
		if slices.Contains([]any{nil, "", false, 0, int64(0)}, value) {
			return r
		}
	}
	r[name] = value
	return r
}

func listOf[T any](items []T) (list []any) {
	for _, item := range items {
		list = append(list, item)
	}
	return list
}

func (t *Topic) render() Rendering {
	out, config := Rendering{}, Rendering{}
	for key, setting := range t.Config {
		config[key] = setting.Value
	}
	for name, value := range map[string]any{
		"owner": t.Owner, "description": t.Description, "partitions": t.Partitions.Value, "replicas": t.Replicas.Value, "config": config,
		"unset": listOf(slices.Sorted(maps.Keys(t.Unset))), "ordered": t.Ordered, "read_without_group": t.Ungrouped,
	} {
		set(out, name, value)
	}
	if t.State != nil {
		out["state"] = t.state.render(stateShape)
	}
	return out
}

func (g *Group) render() Rendering {
	topics, joins := listOf(g.Topics), []any(nil)
	for _, p := range g.Patterns {
		topics = append(topics, p.Text)
	}
	for _, join := range g.Joins {
		joins = append(joins, listOf(join.Value))
	}
	out := set(set(set(Rendering{"expect": string(g.Expect)}, "owner", g.Owner), "topics", topics), "joins", joins)
	if g.MaxLag.IsStated() {
		out["max_lag"] = g.MaxLag.Value
	}
	if g.StartsAtEnd {
		out["auto_offset_reset"] = "latest"
	}
	return out
}

// render gives a scalar the type that its shape has.
func (n *Node) render(s *shape) any {
	switch {
	case !n.stated():
		return nil
	case n.kind == sequence:
		var list []any
		for _, item := range n.items {
			list = append(list, item.render(s.item))
		}
		return list
	case n.kind != scalar:
		out := Rendering{}
		for name, child := range n.fields {
			if child.stated() || name == "not" {
				out[name] = child.render(cmp.Or(s.each, s.fields[name]))
			}
		}
		return out
	}
	if number, err := units.Int(n.text); err == nil && slices.Contains(s.types, "integer") {
		return number
	}
	if flag, err := strconv.ParseBool(n.text); err == nil && slices.Equal(s.types, []string{"boolean"}) {
		return flag
	}
	return phrase.Redact(n.text)
}
