package contract

import (
	"maps"
	"slices"
)

type kind int

const (
	blank kind = iota // nothing after the colon
	null              // an explicit null or ~
	scalar
	mapping
	sequence
)

// A Node is a YAML value with its place. Scalars keep their text, so no number
// passes through a float. Its methods accept nil, which is a field left out.
type Node struct {
	kind   kind
	pos    Pos
	text   string
	fields map[string]*Node
	items  []*Node

	rank     int32 // its place among the file's values
	verbatim bool  // another tool hands it to Kafka as it stands
	unset    bool  // it stands under config for a key that `unset` lists
}

// Get follows a path of field names.
func (n *Node) Get(path ...string) *Node {
	for _, name := range path {
		if n == nil {
			return nil
		}
		n = n.fields[name]
	}
	return n
}

func (n *Node) names() []string {
	if n == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(n.fields))
}

func (n *Node) is(k kind) bool { return n != nil && n.kind == k }

// stated reports whether the field is there and not removed.
func (n *Node) stated() bool { return n != nil && n.kind != null }

// Text returns a scalar's text, or "".
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Items returns a sequence's items. One value stands for a list of one.
func (n *Node) Items() []*Node {
	switch {
	case n.is(scalar):
		return []*Node{n}
	case n.is(sequence):
		return n.items
	}
	return nil
}

func (n *Node) strings() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.text)
	}
	return texts
}

// Scalar returns a value that a file implies at some place.
func Scalar(text string, at Pos) *Node { return &Node{kind: scalar, text: text, pos: at} }

// Names returns a mapping's field names, in the file's order.
func (n *Node) Names() []string {
	names := n.names()
	slices.SortFunc(names, func(a, b string) int { return int(n.fields[a].rank - n.fields[b].rank) })
	return names
}

// Pos returns the value's place: for a field, that of its name.
func (n *Node) Pos() Pos {
	if n == nil {
		return Pos{}
	}
	return n.pos
}

// Exists reports whether the field is there, with or without a value.
func (n *Node) Exists() bool { return n != nil }

// IsBlank reports whether the field is there with nothing after its colon.
func (n *Node) IsBlank() bool { return n.is(blank) }

// HasValue reports whether the field is there, and neither null nor blank.
func (n *Node) HasValue() bool { return n.stated() && !n.IsBlank() }

// IsScalar reports whether it is a single value.
func (n *Node) IsScalar() bool { return n.is(scalar) }

// IsMapping reports whether it is a mapping.
func (n *Node) IsMapping() bool { return n.is(mapping) }

// IsList reports whether it is a list.
func (n *Node) IsList() bool { return n.is(sequence) }

// under returns a mapping with the value as its one field.
func (n *Node) under(name string) *Node {
	parent := newMapping(n.Pos())
	parent.fields[name] = n
	return parent
}
