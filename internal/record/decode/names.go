package decode

// names remembers how the last value's fields began. A topic's values mostly have the same
// fields in the same order, and one comparison is cheaper than scanning a name and looking it up.
type names struct {
	seen []seenName
	next int // counts the fields of the present value, at any depth
}

type seenName struct {
	text, name  []byte // text runs from the brace or the comma to the colon
	first       bool
	parent, sub *tree
}

// A value with more fields, or longer names, is likely a map.
const maxNames, maxNameBytes = 512, 96

// field steps to the value of an object's nth field, if it has one. The name is valid until next is reset.
func (n *names) field(s *scanner, nth int, parent *tree) (name []byte, sub *tree, more bool) {
	if n.next < len(n.seen) {
		f, rest := &n.seen[n.next], s.data[s.at:]
		if len(rest) >= len(f.text) && rest[0] == f.text[0] && string(rest[:len(f.text)]) == string(f.text) && f.parent == parent && f.first == (nth == 0) {
			s.at += len(f.text)
			n.next++
			return f.name, f.sub, true
		}
	}
	start := s.at
	if !s.more(nth, '}') {
		return nil, nil, false
	}
	name = s.name()
	if sub = parent.child(name); s.err == nil && n.next < maxNames && s.at-start <= maxNameBytes {
		if n.next == len(n.seen) {
			n.seen = append(n.seen, seenName{})
		}
		f := &n.seen[n.next]
		*f = seenName{append(f.text[:0], s.data[start:s.at]...), append(f.name[:0], name...), nth == 0, parent, sub}
		n.next++
	}
	return name, sub, true
}
