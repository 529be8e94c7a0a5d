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
func (v *Values) project(d *jx.Decoder, t *tree, depth int) (err error) {
	switch {
	case t == nil || t.fields == nil && !t.deeper:
		return d.Skip()
	case len(t.fields) == 1 && !t.deeper:
		v.sums[t.fields[0]], err = v.value(d, v.fields[t.fields[0]].Kind, t, depth)
		return err
	case t.fields == nil:
		return v.descend(d, t, depth)
	}
	// Several columns want this part, or parts of it.
	raw, err := d.Raw()
	for _, i := range t.fields {
		if err == nil {
			v.sums[i], err = v.text(new(jx.Decoder), raw, v.fields[i].Kind, t)
		}
	}
	if err != nil {
		return err
	}
	return v.descend(jx.DecodeBytes(raw), t, depth)
}

func (v *Values) descend(d *jx.Decoder, t *tree, depth int) error {
	switch d.Next() {
	case jx.Object:
		fields, err := d.ObjIter()
		for err == nil && fields.Next() {
			err = v.project(d, t.child(fields.Key()), depth+1)
		}
		if err != nil {
			return err
		}
		return fields.Err()
	case jx.Array:
		i := -1
		return d.Arr(func(d *jx.Decoder) error {
			i++
			return v.project(d, t.item(i), depth+1)
		})
	}
	return d.Skip()
}

// Row decodes a row of the source.
func (v *Values) Row(cells [][]byte) Value {
	for i, f := range v.fields {
		v.sums[i] = 0
		if cell := cells[f.Column]; cell != nil {
			var err error
			if v.sums[i], err = v.text(&v.d, cell, f.Kind, f.at); err != nil {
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
	sums := map[string]uint64{}
	if v.opaque || jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, name string) (err error) {
		sub := v.root.child([]byte(name))
		if sub != nil && sub.ignored {
			return d.Skip()
		}
		sums[name], err = v.value(d, Exact, sub, 1)
		return err
	}) != nil {
		return nil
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
