package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"
)

// maxDepth is how deep a value may nest. One that is deeper does not decode.
const maxDepth = 500

// Seeds that keep values of different types apart.
const (
	seedString uint64 = iota + 1
	seedNumber
	seedWord // null, true, false
	seedArray
	seedObject
	seedInstant
	seedFloat
)

var (
	errSyntax = errors.New("not JSON")
	errDepth  = errors.New("nested too deep")
)

func mix(a, b uint64) uint64 {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], b)
	return xxh3.HashSeed(word[:], a)
}

// A digester hashes JSON by meaning. An object's fields are added up, so their order does not matter.
type digester struct {
	scratch []byte
	// nullAs is the cell that stands for null in a source without types.
	nullAs []byte
	// opaque keeps strings that hold JSON from being read as that.
	opaque bool
}

// text hashes a whole JSON text.
func (g *digester) text(d *jx.Decoder, json []byte, kind Kind, t *tree) (uint64, error) {
	d.ResetBytes(json)
	sum, err := g.value(d, kind, t, 0)
	if err == nil {
		err = atEnd(d)
	}
	return sum, err
}

func (g *digester) value(d *jx.Decoder, kind Kind, t *tree, depth int) (uint64, error) {
	if depth > maxDepth {
		return 0, errDepth
	}
	switch d.Next() {
	case jx.String:
		s, err := d.StrBytes()
		return g.string(s, kind, t), err
	case jx.Number:
		n, err := d.Num()
		if err != nil {
			return 0, err
		}
		return g.number(trimSpace(n), kind), nil
	case jx.Bool:
		b, err := d.Bool()
		return g.word(strconv.FormatBool(b), kind), err
	case jx.Null:
		return g.word("null", kind), d.Null()
	case jx.Array:
		return g.array(d, inner(kind), t, depth)
	case jx.Object:
		return g.object(d, t, depth)
	}
	return 0, errSyntax
}

// inner is the kind of an array's items: a typed array's are of its type, and JSON in text is plain JSON.
func inner(kind Kind) Kind {
	if kind == Text || kind == Flag || kind == Untyped {
		return Exact
	}
	return kind
}

func (g *digester) array(d *jx.Decoder, kind Kind, t *tree, depth int) (uint64, error) {
	sum := seedArray
	items, err := d.ArrIter()
	for i := 0; err == nil && items.Next(); i++ {
		var item uint64
		if sub := t.item(i); sub != nil && sub.ignored {
			err = d.Skip()
		} else {
			item, err = g.value(d, kind, sub, depth+1)
		}
		sum = mix(sum, item)
	}
	if err == nil {
		err = items.Err()
	}
	return sum, err
}

func (g *digester) object(d *jx.Decoder, t *tree, depth int) (uint64, error) {
	var sum uint64
	fields, err := d.ObjIter()
	for err == nil && fields.Next() {
		name := fields.Key()
		if sub := t.child(name); sub != nil && sub.ignored {
			err = d.Skip()
		} else {
			var field uint64
			field, err = g.value(d, Exact, sub, depth+1)
			sum += xxh3.HashSeed(name, field)
		}
	}
	if err == nil {
		err = fields.Err()
	}
	return mix(seedObject, sum), err
}

func (g *digester) word(word string, kind Kind) uint64 {
	switch {
	case kind == Untyped && word != "null":
		return xxh3.HashStringSeed(word, seedString)
	case kind == Untyped && g.nullAs != nil:
		return xxh3.HashSeed(g.nullAs, seedString)
	case kind == Flag && word == "true":
		return xxh3.HashStringSeed("1", seedNumber)
	case kind == Flag && word == "false":
		return xxh3.HashStringSeed("0", seedNumber)
	}
	return xxh3.HashStringSeed(word, seedWord)
}

func (g *digester) number(text []byte, kind Kind) uint64 {
	if kind == Float32 || kind == Float64 {
		bits := 64
		if kind == Float32 {
			bits = 32
		}
		if f, err := strconv.ParseFloat(string(text), bits); err == nil && f != 0 {
			return mix(seedFloat, math.Float64bits(f))
		}
	}
	if !isPlainInteger(text) {
		var ok bool
		if g.scratch, ok = appendNumber(g.scratch[:0], text); ok {
			text = g.scratch
		}
	}
	if kind == Untyped {
		return xxh3.HashSeed(text, seedString)
	}
	return xxh3.HashSeed(text, seedNumber)
}

var instantLayouts = []string{time.RFC3339Nano, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02T15:04:05Z0700", time.DateTime, "2006-01-02T15:04Z07:00", "2006-01-02T15:04"}

func parseInstant(s []byte) (time.Time, bool) {
	for _, layout := range instantLayouts {
		if at, err := time.Parse(layout, string(s)); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func (g *digester) string(s []byte, kind Kind, t *tree) uint64 {
	switch kind {
	case Text, Flag, Untyped:
		if held := trimSpace(s); !g.opaque && len(held) > 0 && (held[0] == '{' || held[0] == '[') {
			if sum, err := g.text(new(jx.Decoder), held, Exact, t); err == nil {
				return sum
			}
		}
	case Decimal:
		var ok bool
		if g.scratch, ok = appendNumber(g.scratch[:0], s); ok {
			return xxh3.HashSeed(g.scratch, seedNumber)
		}
	case Time:
		if at, ok := parseInstant(s); ok {
			return mix(mix(seedInstant, uint64(at.Unix())), uint64(at.Nanosecond()))
		}
	case UUID:
		s = bytes.ToLower(s)
	}
	return xxh3.HashSeed(s, seedString)
}

// atEnd refuses anything after the value.
func atEnd(d *jx.Decoder) error {
	if err := d.Skip(); err != io.EOF { //nolint:errorlint // only the bare error means that nothing is left
		return errSyntax
	}
	return nil
}
