package decode

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// project walks a value once, and leaves the digest of each compared field in sums.
func (v *Values) project(s *scanner, t *tree, depth int) {
	start, first := s.at, s.peek()
	if t == nil || t.fields == nil && (!t.deeper || first != '{' && first != '[') {
		v.value(s, Exact, nil, depth) // only to validate it
		return
	}
	// Several columns may want this part, or parts of it.
	for _, i := range t.fields {
		if s.err == nil {
			s.at = start
			v.sums[i] = v.value(s, v.fields[i].Kind, t, depth)
		}
	}
	if !t.deeper || s.err != nil || first != '{' && first != '[' {
		return
	}
	s.at = start
	s.peek()
	for i := 0; first == '{' && s.more(i, '}'); i++ {
		v.project(s, t.child(s.name()), depth+1)
	}
	for i := 0; first == '[' && s.more(i, ']'); i++ {
		v.project(s, t.item(i), depth+1)
	}
}

// Row decodes a row of the source.
func (v *Values) Row(cells [][]byte) Value {
	for i, f := range v.fields {
		v.sums[i] = 0
		if cell := cells[f.Column]; cell != nil {
			var err error
			if v.sums[i], err = v.text(cell, f.Kind, f.at); err != nil {
				return Value{State: Undecodable}
			}
		}
	}
	value := Value{Digest: v.total()}
	if v.isDeleted(func(c condition) []byte {
		if c.column < 0 {
			return nil
		}
		return cells[c.column]
	}) {
		value.State = SoftDeleted
	}
	return value
}

// A Difference names the fields in which a record and its row differ.
type Difference struct {
	Fields []string
	// OnlyNull means that each of them is null in the record and an empty cell in a source without types.
	OnlyNull bool
}

// Compare compares a live record with a row, field by field. Unlike a digest it
// knows that a cell without a type can equal several numbers' spellings, but only one string's.
func (v *Values) Compare(raw []byte, cells [][]byte) Difference {
	v.Row(cells)
	theirs := slices.Clone(v.sums)
	_, _ = v.digest(raw) // it is live, so it decodes
	json, _ := v.asJSON(raw)
	diff := Difference{OnlyNull: true}
	for i, f := range v.fields {
		if v.sums[i] == theirs[i] {
			continue
		}
		mine := json
		if !v.isWhole(json) {
			if mine = f.path.find(&v.side, json); mine == nil && f.AnyCase {
				mine = f.path.findBy(&v.side, json, func(key []byte, name string) bool { return strings.EqualFold(string(key), name) })
			}
		}
		cell, _ := scalarText(nil, &v.side, cells[f.Column])
		text, _ := scalarText(nil, &v.side, mine)
		// The side without types may be the topic, whose value is a string.
		if same := f.Kind == Untyped && (spells(cell, mine) || v.opaque && spells(text, cells[f.Column])); !same {
			diff.Fields = append(diff.Fields, f.label(v))
			diff.OnlyNull = diff.OnlyNull && f.Kind == Untyped && string(mine) == "null" && len(cell) == 0
		}
	}
	return diff
}

func (f Field) label(v *Values) string {
	if f.path == nil || v.opaque {
		return "value"
	}
	return f.Name
}

func spells(cell, json []byte) bool {
	switch cell, json = trimSpace(cell), trimSpace(json); jx.DecodeBytes(json).Next() {
	case jx.Bool:
		return bytes.EqualFold(cell, json)
	case jx.Number:
		a, ok := appendNumber(nil, cell)
		b, _ := appendNumber(nil, json)
		return ok && bytes.Equal(a, b)
	}
	return false
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z_]*[0-9]?$`)

// CompareRecords names the top-level fields in which two live values differ.
func (v *Values) CompareRecords(a, b []byte) Difference {
	mine, theirs := v.topLevel(a), v.topLevel(b)
	var diff Difference
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(mine)), maps.Keys(theirs))))) {
		if mine[name] != theirs[name] {
			if !identifier.MatchString(name) {
				name = "value" // the keys of a map are the user's data
			}
			diff.Fields = append(diff.Fields, name)
		}
	}
	diff.Fields = slices.Compact(slices.Sorted(slices.Values(diff.Fields)))
	if diff.Fields == nil || mine == nil || theirs == nil {
		diff.Fields = []string{"value"}
	}
	return diff
}

// topLevel returns the digest of each field that is not ignored, or nil for a value that is no object.
func (v *Values) topLevel(raw []byte) map[string]uint64 {
	s, sums := scanner{data: raw}, map[string]uint64{}
	if v.opaque || s.peek() != '{' {
		return nil
	}
	for i := 0; s.more(i, '}'); i++ {
		name := s.name()
		sub := v.root.child(name)
		if sum := v.value(&s, Exact, sub, 1); sub == nil || !sub.ignored {
			sums[string(name)] = sum
		}
	}
	return sums
}

// Cells takes a record's fields as a row, for a source that is a topic of another shape.
func Cells(raw []byte, fields []string) [][]byte {
	var d jx.Decoder
	cells := make([][]byte, len(fields))
	for i, field := range fields {
		cells[i] = parsePath(field).find(&d, raw)
	}
	return cells
}
