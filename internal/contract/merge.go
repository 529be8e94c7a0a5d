package contract

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// merge adds one document to those before it. No file outranks another, so a
// field stated twice is an error.
func merge(into, doc *Node, path []string) error {
	for _, name := range doc.names() {
		earlier, next := into.fields[name], doc.fields[name]
		path := append(slices.Clip(path), name)
		switch {
		case earlier == nil, earlier.kind == blank:
			into.fields[name] = next
		case next.kind == blank:
		case earlier.kind == mapping && next.kind == mapping && !isPolicy(path):
			if err := merge(earlier, next, path); err != nil {
				return err
			}
		case slices.Contains(addedLists, name) && earlier.kind == sequence:
			earlier.items = append(earlier.items, next.items...)
		case mayRepeat(path) && earlier.text == next.text:
		default:
			return next.pos.errorf("%s is stated twice, here and at %s", strings.Join(path, " > "), earlier.pos)
		}
	}
	return nil
}

// addedLists are those to which another file or an environment adds.
var addedLists = []string{"waivers", "approvals"}

func outsideEnvironment(path []string) []string {
	if len(path) > 2 && path[0] == "environments" {
		return path[2:]
	}
	return path
}

// isPolicy finds a policy, which one file states whole: a second could narrow its match.
func isPolicy(path []string) bool {
	path = outsideEnvironment(path)
	return len(path) == 2 && path[0] == "policies"
}

// mayRepeat reports whether a field is one that each team's file would have, to stand alone.
func mayRepeat(path []string) bool {
	path = outsideEnvironment(path)
	return path[0] == "version" || path[0] == "cap" || path[0] == "cluster" || path[0] == "declarations" || path[0] == "prefix"
}

// overlay returns base with over laid on it. Nulls stay in the result, so that
// a topic's null can go on to remove its profile's value.
func overlay(base, over *Node) *Node {
	switch {
	case over == nil, over.kind == blank && base.stated():
		return base
	case !base.is(mapping) || over.kind != mapping:
		return over
	}
	out := &Node{kind: mapping, pos: base.pos, fields: maps.Clone(base.fields)}
	for name, value := range over.fields {
		out.fields[name] = overlay(base.fields[name], value)
	}
	return out
}

// NoEnvironment is the error for an environment that the contract lacks.
type NoEnvironment struct {
	Name   string
	others []string
}

func (e NoEnvironment) Error() string {
	return fmt.Sprintf("the contract has no environment %q%s", e.Name, phrase.Suggest(e.Name, e.others))
}

func applyEnvironment(root *Node, name string) (*Node, error) {
	all := root.Get("environments")
	env := all.Get(name)
	if env == nil {
		return nil, NoEnvironment{name, all.names()}
	}
	if env.kind != mapping {
		return root, nil
	}
	for _, section := range []string{"profiles", "topics", "families", "groups", "policies"} {
		for _, entry := range env.Get(section).names() {
			if n := env.Get(section, entry); n.kind == null && root.Get(section, entry) == nil {
				return nil, n.pos.errorf("%s removes %q, which is not in %s%s", name, entry, section, phrase.Suggest(entry, root.Get(section).names()))
			}
		}
	}
	out := overlay(root, env)
	for _, list := range addedLists {
		if extra := env.Get(list); extra.is(sequence) {
			out.fields[list] = &Node{kind: sequence, items: slices.Concat(root.Get(list).Items(), extra.items)}
		}
	}
	return out, checkFixed(root, out, name)
}

// withProfile lays a topic or profile over the chain of profiles that it names.
func withProfile(n, profiles *Node, chain []string) (*Node, error) {
	ref := n.Get("profile")
	if !ref.stated() {
		return n, nil
	}
	if chain = append(chain, ref.text); slices.Contains(chain[:len(chain)-1], ref.text) {
		return nil, ref.pos.errorf("profiles build on each other in a circle: %s", strings.Join(chain, " > "))
	}
	if len(chain) > maxProfiles {
		return nil, ref.pos.errorf("more than %d profiles build on each other", maxProfiles)
	}
	if !profiles.Get(ref.text).stated() {
		return nil, ref.pos.errorf("there is no profile %q%s", ref.text, phrase.Suggest(ref.text, profiles.names()))
	}
	base, err := withProfile(profiles.Get(ref.text), profiles, chain)
	return overlay(base, n), err
}
