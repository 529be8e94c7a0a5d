package serde

import (
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// An Edit gives one field a new value. The empty path is the whole value.
type Edit struct {
	Path []string
	// JSON is as Decode writes it, but Avro's times are counts, and its decimals the base64 of their unscaled bytes.
	// A number or a boolean may be given as its text, and a string as a number.
	JSON []byte
}

// An Editor changes some fields of a value and leaves the others alone. Avro's and Protobuf's schemas are Editors.
// Each takes what follows the id in a frame, and returns it in two parts, as Encode does.
type Editor interface {
	// Edit applies the edits. Its error is an *EditError, or ErrBody.
	Edit(data []byte, edits []Edit) (indexes, body []byte, err error)
	// Make makes a value of the same type as another, from edits that must give every field.
	Make(like []byte, edits []Edit) (indexes, body []byte, err error)
	// Adopt rewrites a value of an earlier schema in this one. It may drop fields.
	Adopt(earlier Schema, data []byte) (indexes, body []byte, err error)
}

// The reasons of an EditError.
var (
	ErrNoField = errors.New("the schema has no such field")
	ErrMisfit  = errors.New("the value does not fit the field's type")
	ErrUnset   = errors.New("no value is given for the field")
)

// An EditError says at which field an edit failed. It holds no data.
type EditError struct {
	Path []string
	Err  error
}

func (e *EditError) Error() string { return strings.Join(e.Path, "/") + ": " + e.Err.Error() }

func (e *EditError) Unwrap() error { return e.Err }

// editsBelow returns the edits that lead through a field. Each path is longer than depth.
func editsBelow(edits []Edit, depth int, name string) (below []Edit) {
	for _, e := range edits {
		if e.Path[depth] == name {
			below = append(below, e)
		}
	}
	return below
}

// editAt returns the place of the edit whose path ends at this depth, or -1.
func editAt(edits []Edit, depth int) int {
	return slices.IndexFunc(edits, func(e Edit) bool { return len(e.Path) == depth })
}

// scalar returns the text of a string, a number or a boolean.
func scalar(json []byte) (string, bool) {
	switch d := jx.DecodeBytes(json); d.Next() {
	case jx.String:
		text, err := d.Str()
		return text, err == nil
	case jx.Number, jx.Bool:
		return strings.TrimSpace(string(json)), true
	}
	return "", false
}

// The exponent is short, since big.Rat would expand it.
var numberText = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// wholeNumber reads any spelling of a whole number that has at most so many bits.
func wholeNumber(text string, bits int, signed bool) (*big.Int, bool) {
	if !numberText.MatchString(text) {
		return nil, false
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok || !r.IsInt() {
		return nil, false
	}
	n := r.Num()
	switch {
	case !signed:
		return n, n.Sign() >= 0 && n.BitLen() <= bits
	case n.Sign() < 0:
		return n, new(big.Int).Not(n).BitLen() < bits
	}
	return n, n.BitLen() < bits
}

func floatNumber(text string, bits int) (float64, bool) {
	isWord := text == "NaN" || text == "Infinity" || text == "-Infinity"
	f, err := strconv.ParseFloat(text, bits)
	return f, err == nil && (isWord || numberText.MatchString(text))
}

func boolean(text string) (value, ok bool) {
	value = text == "1" || strings.EqualFold(text, "true")
	return value, value || text == "0" || strings.EqualFold(text, "false")
}

// objectFields returns an object's fields, and their names in order. It is false if a name comes twice.
func objectFields(json []byte) (fields map[string][]byte, names []string, ok bool) {
	fields = map[string][]byte{}
	err := jx.DecodeBytes(json).Obj(func(d *jx.Decoder, name string) (err error) {
		names = append(names, name)
		fields[name], err = d.Raw()
		return err
	})
	return fields, names, err == nil && len(names) == len(fields)
}

func arrayItems(json []byte) (items [][]byte, ok bool) {
	err := jx.DecodeBytes(json).Arr(func(d *jx.Decoder) error {
		item, err := d.Raw()
		items = append(items, item)
		return err
	})
	return items, err == nil
}
