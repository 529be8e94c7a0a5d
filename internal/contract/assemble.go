package contract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Parse merges files into one contract and lays the named environments over it, in order.
func Parse(files []File, envs ...string) (*Contract, error) {
	a := NewAssembly()
	for _, f := range files {
		docs, err := parse(f)
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			if err := a.Add(doc); err != nil {
				return nil, err
			}
		}
	}
	if len(files) > 0 {
		if err := a.CheckVersion(files[0].Name); err != nil {
			return nil, err
		}
	}
	return a.Build(envs...)
}

// An Assembly is a contract that is being put together, from its own documents and from other tools' topics.
type Assembly struct {
	root     *Node
	defaults fileDefaults
}

// NewAssembly returns an empty assembly.
func NewAssembly() *Assembly {
	return &Assembly{newMapping(Pos{}), fileDefaults{map[string]*Node{}, map[[2]string][]string{}}}
}

func newMapping(at Pos) *Node { return &Node{kind: mapping, pos: at, fields: map[string]*Node{}} }

// Add checks one of the contract's own documents, and merges it with the others.
func (a *Assembly) Add(doc *Node) error {
	if err := check(doc); err != nil {
		return err
	}
	keepNullEntries(doc)
	if err := cmp.Or(foldUnset(doc), a.defaults.take(doc)); err != nil {
		return err
	}
	return merge(a.root, doc, nil)
}

// CheckVersion refuses documents of which none states the version, and blames the named file.
func (a *Assembly) CheckVersion(file string) error {
	if !a.root.Get("version").stated() {
		return fmt.Errorf("%s: a contract starts with \"version: 1\"", file)
	}
	return nil
}

// Declarations returns what the documents so far say of other tools' files, in the named environments.
func (a *Assembly) Declarations(envs []string) (cluster, ownerLabel string) {
	n := a.root.Get("declarations")
	for _, env := range envs {
		n = overlay(n, a.root.Get("environments", env, "declarations"))
	}
	return n.Get("cluster").Text(), n.Get("owner_label").Text()
}

// A Declaration is a topic as another tool's file has it. A nil Node is a field left out.
type Declaration struct {
	Name                 string
	Pos                  Pos
	Owner, Description   *Node
	Partitions, Replicas *Node
	Config               map[string]*Node
}

// Declare adds a topic, after the contract's own documents. Their owner and description win.
func (a *Assembly) Declare(d Declaration) error {
	own, topic, config := a.root.Get("topics", d.Name), newMapping(d.Pos), newMapping(d.Pos)
	for name, v := range map[string]*Node{"owner": d.Owner, "description": d.Description, "partitions": d.Partitions, "replicas": d.Replicas} {
		if v != nil && (own.Get(name) == nil || name == "partitions" || name == "replicas") {
			topic.fields[name] = v
		}
	}
	for _, key := range slices.Sorted(maps.Keys(d.Config)) {
		value := *d.Config[key]
		value.verbatim, config.fields[key], topic.fields["config"] = true, &value, config
	}
	if err := a.Add(topic.under(d.Name).under("topics")); err != nil {
		return err
	}
	a.root.Get("topics", d.Name).pos = d.Pos
	return nil
}

// Withdraw takes a topic out of the documents so far, and out of their environments.
func (a *Assembly) Withdraw(name string) {
	envs := a.root.Get("environments")
	sections := []*Node{a.root.Get("topics")}
	for _, env := range envs.names() {
		sections = append(sections, envs.Get(env, "topics"))
	}
	for _, topics := range sections {
		if topics != nil {
			delete(topics.fields, name)
		}
	}
}

// Topic returns what the documents so far say of a topic, before any environment.
func (a *Assembly) Topic(name string) *Node { return a.root.Get("topics", name) }

// Pin states the cluster's id.
func (a *Assembly) Pin(id *Node) error { return a.Add(id.under("id").under("cluster")) }

// Build lays the named environments over the documents, in order, and resolves the result.
func (a *Assembly) Build(envs ...string) (*Contract, error) {
	root, all := a.root, a.root.Get("environments")
	if err := checkAbsent(root); err != nil {
		return nil, err
	}
	// One that weakens a policy is refused in review, whichever environment that is run for.
	for _, env := range all.names() {
		if err := checkFixed(root, overlay(root.Get("policies").under("policies"), all.Get(env, "policies").under("policies")), env); err != nil {
			return nil, err
		}
	}
	for _, env := range envs {
		var err error
		if root, err = applyEnvironment(root, env); err != nil {
			return nil, err
		}
	}
	c, err := build(root, a.defaults, envs)
	if err != nil {
		return nil, err
	}
	c.Cluster.Others = otherClusters(all, envs)
	for _, env := range all.names() {
		if prefix := all.Get(env, "prefix", "topics").Text(); prefix != "" && prefix != c.topicPrefix {
			c.otherPrefixes = append(c.otherPrefixes, prefix)
		}
	}
	return c, nil
}

func otherClusters(all *Node, chosen []string) map[string]Stated[string] {
	others := map[string]Stated[string]{}
	for _, name := range all.names() {
		env := all.Get(name)
		id := env.Get("cluster", "id")
		// An environment that only names its cluster declares the same as no environment.
		isSame := len(chosen) == 0 && len(env.names()) == 1
		if id.is(scalar) && !slices.Contains(chosen, name) && !isSame {
			others[id.text] = Stated[string]{name, id.pos}
		}
	}
	return others
}

// keepNullEntries makes "orders: null" declare a topic, as "orders:" does.
// Formatters turn one into the other, and only an environment removes.
func keepNullEntries(doc *Node) {
	for _, section := range []string{"profiles", "topics", "families", "groups"} {
		for _, name := range doc.Get(section).names() {
			n := doc.Get(section, name)
			if n.kind == null {
				n.kind = blank
			}
			if state := n.Get("state"); state.is(null) {
				state.kind = blank
			}
		}
	}
}
