package decode

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/contract"
)

// Keys gives each key its identity: the text that is the same for a record's key
// and for its row. The broker compacts by bytes, so two byte strings with one
// identity are two spellings. It is not safe for concurrent use; Clone gives another.
type Keys struct {
	spec    contract.Key
	columns []contract.Pair // field and column, in the order of a row's first cells
	kinds   []Kind
	byName  []int // columns, by field name
	places  []int // for each column of the template, its place in a row

	d        jx.Decoder
	identity []byte
	part     []byte
}

// NewKeys returns a decoder of keys. The columns and their kinds are the source's, if it has any.
func NewKeys(spec contract.Key, columns []contract.Pair, kinds []Kind) *Keys {
	k := &Keys{spec: spec, columns: columns, kinds: kinds}
	for i := range columns {
		k.byName = append(k.byName, i)
	}
	slices.SortFunc(k.byName, func(a, b int) int { return bytes.Compare(k.name(nil, 0, a), k.name(nil, 0, b)) })
	for _, name := range spec.Template.Columns {
		k.places = append(k.places, slices.Index(contract.Columns(columns), name))
	}
	return k
}

// Clone returns a decoder for another goroutine.
func (k *Keys) Clone() *Keys { return NewKeys(k.spec, k.columns, k.kinds) }

// Record returns the identity of a record's key, valid until the next call. If
// the key does not decode, the identity is one that no row can have.
func (k *Keys) Record(raw []byte) (identity []byte, ok bool) {
	switch n, isInteger := integer(k.spec.Format, raw); {
	case isInteger:
		k.identity = strconv.AppendInt(k.identity[:0], n, 10)
		return k.identity, true
	case k.spec.Format == contract.Bytes, k.spec.Format == contract.String && utf8.Valid(raw):
		return raw, true
	case k.spec.Format == contract.JSON && utf8.Valid(raw) && k.structured(raw) == nil:
		return k.identity, true
	}
	k.identity = append(append(k.identity[:0], 0xff), raw...)
	return k.identity, false
}

// OnPattern reports whether a key that decodes fits the contract's pattern.
func (k *Keys) OnPattern(raw, identity []byte) bool {
	if k.spec.Format != contract.JSON {
		raw = identity
	}
	return k.spec.Pattern == nil || k.spec.Pattern.Match(raw)
}

func (k *Keys) structured(raw []byte) (err error) {
	k.d.ResetBytes(raw)
	// A bare value stands for the source's only key column.
	if bare := k.d.Next() != jx.Object && len(k.columns) == 1; bare {
		k.identity, err = canonical(k.name(k.identity[:0], 0, 0), &k.d, 0)
		k.identity = append(k.identity, '}')
	} else {
		k.identity, err = canonical(k.identity[:0], &k.d, 0)
	}
	if err != nil {
		return err
	}
	return atEnd(&k.d)
}

// name starts the nth field of an object.
func (k *Keys) name(dst []byte, nth, column int) []byte {
	return append(quote(append(dst, "{,"[min(nth, 1)]), []byte(k.columns[column].Field)), ':')
}

// canonical writes JSON with sorted fields, and with numbers and booleans as
// strings: 42 and "42" are one key in two spellings.
func canonical(dst []byte, d *jx.Decoder, depth int) (_ []byte, err error) {
	var parts [][]byte
	switch next := d.Next(); {
	case depth > maxDepth:
		return dst, errDepth
	case next == jx.String:
		s, err := d.StrBytes()
		return quote(dst, s), err
	case next == jx.Object:
		err = d.ObjBytes(func(d *jx.Decoder, name []byte) error {
			part, err := canonical(append(quote(make([]byte, 0, 48), name), ':'), d, depth+1)
			parts = append(parts, part)
			return err
		})
		slices.SortFunc(parts, bytes.Compare)
		return append(append(append(dst, '{'), bytes.Join(parts, []byte(","))...), '}'), err
	case next == jx.Array:
		err = d.Arr(func(d *jx.Decoder) error {
			part, err := canonical(nil, d, depth+1)
			parts = append(parts, part)
			return err
		})
		return append(append(append(dst, '['), bytes.Join(parts, []byte(","))...), ']'), err
	}
	raw, err := d.Raw()
	if raw = trimSpace(raw); string(raw) == "null" {
		return append(dst, raw...), err
	}
	dst, isNumber := appendNumber(append(dst, '"'), raw)
	if !isNumber {
		dst = append(dst, raw...)
	}
	return append(dst, '"'), err
}

// atEnd refuses anything after the value.
func atEnd(d *jx.Decoder) error {
	if err := d.Skip(); err != io.EOF { //nolint:errorlint // only the bare error means that nothing is left
		return errSyntax
	}
	return nil
}
