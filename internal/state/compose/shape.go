package compose

import "github.com/go-faster/jx"

// A shape is what the samples have in one place. The nil shape has nothing.
type shape struct {
	counts map[jx.Type]int // null is not counted
	texts  []string        // some of the strings

	names  []string // of the fields, in the order in which they were first met
	fields map[string]*shape
	items  *shape
}

// maxTexts is enough strings to show whether times have a fixed number of digits.
const maxTexts = 32

func shapeOf(json []byte) *shape {
	s := &shape{}
	s.add(json)
	return s
}

func (s *shape) add(json []byte) {
	kind := typeOf(json)
	if kind == jx.Null || kind == jx.Invalid {
		return
	}
	if s.counts == nil {
		s.counts, s.fields = map[jx.Type]int{}, map[string]*shape{}
	}
	s.counts[kind]++
	if kind == jx.String && len(s.texts) < maxTexts {
		s.texts = append(s.texts, textOf(json))
	}
	if kind == jx.Array && s.items == nil {
		s.items = &shape{}
	}
	for _, m := range members(json) {
		if kind == jx.Array {
			s.items.add(m.value)
			continue
		}
		if s.fields[m.name] == nil {
			s.names = append(s.names, m.name)
			s.fields[m.name] = &shape{}
		}
		s.fields[m.name].add(m.value)
	}
}

// at returns the shape at a path. All of an array's items have one.
func (s *shape) at(path ...string) *shape {
	for _, name := range path {
		switch {
		case s == nil:
			return nil
		case s.fields[name] != nil:
			s = s.fields[name]
		default:
			s = s.items
		}
	}
	return s
}

func (s *shape) examples() []string {
	if s == nil {
		return nil
	}
	return s.texts
}

func (s *shape) isEmpty() bool { return s == nil || len(s.counts) == 0 }

func (s *shape) has(kind jx.Type) bool { return s != nil && s.counts[kind] > 0 }

// usual returns the type of nine values in ten, or jx.Invalid. The samples may include the records that are wrong.
func (s *shape) usual() jx.Type {
	if s == nil {
		return jx.Invalid
	}
	var total int
	for _, n := range s.counts {
		total += n
	}
	for kind, n := range s.counts {
		if 10*n >= 9*total {
			return kind
		}
	}
	return jx.Invalid
}
