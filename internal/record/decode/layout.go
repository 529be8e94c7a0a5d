package decode

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/logical"
)

// A Layout is a structured key or value, taken apart for a writer that changes some of its fields.
type Layout struct {
	// Written is its JSON with the encodings still in it, and Plain the JSON that is compared.
	Written, Plain []byte
	// Schema is its own type, and Hints the contract's. Each may be nil.
	Schema, Hints *logical.Type
	// Wrapped says that Written is the payload of Connect's wrapper.
	Wrapped bool
}

// Layout takes apart a key or a value that has no envelope. Its error may be the codec's.
func (u *unwrapper) Layout(raw []byte) (Layout, error) {
	p, err := u.unframe(raw)
	if err != nil {
		return Layout{}, err
	}
	whole := len(p.json)
	if u.format == contract.JSON {
		p = u.unwrapConnect(p)
	}
	l := Layout{Written: bytes.Clone(trimSpace(p.json)), Schema: p.schema, Hints: u.hints, Wrapped: len(p.json) != whole}
	p, err = u.open(raw)
	if err != nil || !jx.Valid(p.json) {
		return Layout{}, ErrFormat
	}
	l.Plain = bytes.Clone(trimSpace(p.json))
	return l, nil
}

// Fields returns the fields that are compared.
func (v *Values) Fields() []Field { return slices.Clone(v.fields) }

// Label returns what a Difference calls a field.
func (v *Values) Label(f Field) string { return f.label(v) }

// CellInstant reads a field's cell as a time, if the contract states a zone or a precision.
func (v *Values) CellInstant(f Field, text string) (time.Time, bool) {
	at, ok := pairing{v: v, field: f}.cellClock().read([]byte(text))
	return at, ok && v.rowClock.stated()
}

// Path returns the names that lead to a field, which is given as a name or a JSON Pointer.
func Path(field string) []string { return parsePath(field) }

// Number returns the one spelling of a decimal number, if the text is one.
func Number(text []byte) ([]byte, bool) { return appendNumber(nil, text) }

// RowJSON returns the row within a value's frame and envelope, or nil. It is valid until the next call.
func (v *Values) RowJSON(raw []byte) []byte {
	if !v.format.Structured() {
		return nil
	}
	p, err := v.open(raw)
	if err != nil {
		return nil
	}
	return p.json
}
