package contract

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// fileDefaults has each file's `defaults`, and the files that declare each topic, family and group.
type fileDefaults struct {
	byFile map[string]*Node
	files  map[[2]string][]string
}

// take moves a document's defaults out of it, since they do not merge with those of other files.
func (d fileDefaults) take(doc *Node) error {
	file := doc.pos.File
	for _, section := range []string{"topics", "families", "groups"} {
		for _, name := range doc.Get(section).names() {
			if at := [2]string{section, name}; !slices.Contains(d.files[at], file) {
				d.files[at] = append(d.files[at], file)
			}
		}
	}
	defaults := doc.Get("defaults")
	delete(doc.fields, "defaults")
	switch {
	case !defaults.IsMapping():
	case d.byFile[file] == nil:
		d.byFile[file] = defaults
	default:
		return merge(d.byFile[file], defaults, []string{"defaults"})
	}
	return nil
}

// of goes by the entry's own place if only an environment has it.
func (d fileDefaults) of(section, name string, at Pos) (layers []*Node) {
	files := d.files[[2]string{section, name}]
	if files == nil {
		files = []string{at.File}
	}
	for _, file := range files {
		if d.byFile[file] != nil {
			layers = append(layers, d.byFile[file])
		}
	}
	return layers
}

// agree joins two layers of which neither outranks the other. They may differ only where a stronger layer decides.
func agree(a, b, stronger *Node, path []string) (*Node, error) {
	switch {
	case !a.HasValue() && b.stated(), a == nil:
		return b, nil
	case !b.HasValue():
		return a, nil
	case a.IsMapping() && b.IsMapping():
		out := &Node{kind: mapping, pos: a.pos, fields: maps.Clone(a.fields)}
		for _, name := range b.names() {
			var err error
			if out.fields[name], err = agree(a.fields[name], b.fields[name], stronger.Get(name), append(slices.Clip(path), name)); err != nil {
				return nil, err
			}
		}
		return out, nil
	case stronger.Exists(), sameValue(path[len(path)-1], a, b):
		return a, nil
	}
	return nil, b.pos.errorf("%s gets one value for %s here, and another at %s; state it in its own entry, or make the two agree",
		path[0], strings.Join(path[1:], " > "), a.pos)
}

func sameValue(field string, a, b *Node) bool {
	if a.unset || b.unset {
		return a.unset == b.unset
	}
	if topicconfig.IsKnown(field) {
		return topicconfig.Equal(field, readSetting(field, a).Value, readSetting(field, b).Value)
	}
	return fingerprint(a) == fingerprint(b)
}

// without returns a mapping that lacks some fields.
func (n *Node) without(names ...string) *Node {
	if !slices.ContainsFunc(names, func(name string) bool { return n.Get(name) != nil }) {
		return n
	}
	out := new(*n)
	out.fields = maps.Clone(n.fields)
	maps.DeleteFunc(out.fields, func(name string, _ *Node) bool { return slices.Contains(names, name) })
	return out
}

// scopesOf returns a document, and each of its environments.
func scopesOf(doc *Node) []*Node {
	scopes := []*Node{doc}
	for _, env := range doc.Get("environments").names() {
		scopes = append(scopes, doc.Get("environments", env))
	}
	return scopes
}

// foldUnset moves each `unset` into `config`, so that layers settle a key in one way, whether they set it or unset it.
func foldUnset(doc *Node) error {
	entries := []*Node{doc.Get("defaults")}
	for _, scope := range scopesOf(doc) {
		for _, section := range []string{"profiles", "families", "topics"} {
			for _, name := range scope.Get(section).names() {
				entries = append(entries, scope.Get(section, name))
			}
		}
	}
	for _, n := range entries {
		for _, key := range n.Get("unset").Items() {
			if !n.Get("config").IsMapping() {
				n.fields["config"] = newMapping(key.pos)
			}
			if set := n.Get("config", key.text); set.stated() && !set.unset {
				return key.pos.errorf("%s is unset here, and set at %s", key.text, set.pos)
			}
			n.fields["config"].fields[key.text] = &Node{kind: scalar, pos: key.pos, unset: true}
		}
	}
	return nil
}

func isAbsent(topic *Node) bool { return stated(topic.Get("absent"), strconv.ParseBool).Value }

// checkAbsent refuses a topic that must not exist and is described too. An environment may still make a described one absent.
func checkAbsent(root *Node) error {
	for _, scope := range scopesOf(root) {
		for _, name := range scope.Get("topics").names() {
			topic := scope.Get("topics", name)
			if !isAbsent(topic) {
				continue
			}
			for _, field := range topic.without("absent", "owner", "description").names() {
				if n := topic.Get(field); n.stated() {
					return n.pos.errorf("%s has %s here, and is absent at %s", name, field, topic.Get("absent").pos)
				}
			}
		}
	}
	return nil
}
