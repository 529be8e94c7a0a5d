package decode

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/model/logical"
)

const maxScale = 18

// typeClue looks for a type under which the field, as it was sent, equals its cell.
func (p pairing) typeClue(sent []byte) (Clue, bool) {
	t := logical.Pick(p.schema, p.hint)
	untyped := t == nil || t.Meaning == logical.Plain
	if _, isNumber := appendNumber(nil, p.v.textOf(p.cell)); isNumber {
		return p.numberClue(sent, untyped)
	}
	_, isCount := appendNumber(nil, sent)
	isTimed := isCount && looksTimed.Match(p.cell)
	var names []string
	switch {
	case isTimed:
		names = []string{"date", "time-millis", "time-micros", "time-nanos"}
	case p.field.Kind == Bytes:
		names = []string{"hex", "base64url"}
	case p.cell[0] == '{', p.cell[0] == '[':
		names = []string{"json"}
	}
	for _, name := range names {
		if p.as(name, sent).agrees() {
			return p.typed(Clue{Reason: Encoded, Sure: untyped}, name), true
		}
	}
	return Clue{Reason: Encoded, Sure: true}, isTimed && untyped
}

// numberClue looks at a field whose cell is a number.
func (p pairing) numberClue(sent []byte, untyped bool) (Clue, bool) {
	theirs, _ := strconv.ParseFloat(string(p.v.textOf(p.cell)), 64)
	if looksBase64.Match(sent) {
		unscaled, _ := strconv.ParseFloat(string(p.as("decimal(38,0)", sent).mine), 64)
		scale, ok := powerOfTen(unscaled, theirs)
		if name := fmt.Sprintf("decimal(38,%d)", scale); ok && p.as(name, sent).agrees() {
			return p.typed(Clue{Reason: Encoded, Sure: untyped}, name), true
		}
	}
	mine, err := strconv.ParseFloat(string(p.v.textOf(sent)), 64)
	if err != nil {
		return Clue{}, false
	}
	if isWidened(mine, theirs) || isWidened(theirs, mine) {
		return p.typed(Clue{Reason: Encoded, Sure: true}, "float32"), true
	}
	scale, ok := powerOfTen(mine, theirs)
	c, name := Clue{Reason: Scaled, Amount: scale}, fmt.Sprintf("scaled(%d)", scale)
	if scale == 0 {
		c, name = Clue{Reason: Encoded}, "number"
	}
	return p.typed(c, name), ok && p.as(name, sent).agrees()
}

// typesDiffer reports whether the two sides hold different sorts of thing, as true and "Y" are, or an enum's number and its name.
func (p pairing) typesDiffer() bool {
	mine, theirs := jx.DecodeBytes(p.mine).Next(), jx.DecodeBytes(p.cell).Next()
	if mine == theirs || p.v.hasPlaceholder(p.mine) {
		return false
	}
	if text := p.v.textOf(p.mine); text != nil && bytes.Equal(text, p.v.textOf(p.cell)) {
		return true
	}
	return p.spelledType(p.mine) != p.spelledType(p.cell)
}

// spelledType takes a string for what it spells, and a boolean for a number where the column has no booleans.
func (p pairing) spelledType(json []byte) jx.Type {
	t := jx.DecodeBytes(json).Next()
	text := trimSpace(p.v.textOf(json))
	_, isNumber := appendNumber(nil, text)
	switch {
	case isNumber:
		t = jx.Number
	case t == jx.String && jx.Valid(bytes.ToLower(text)):
		t = jx.DecodeBytes(bytes.ToLower(text)).Next()
	}
	if t == jx.Bool && p.field.Kind == Flag {
		return jx.Number
	}
	return t
}

// powerOfTen returns the power of ten by which a is b, if there is one.
func powerOfTen(a, b float64) (int, bool) {
	power := math.Log10(a / b)
	whole := math.Round(power)
	return int(whole), math.Abs(power-whole) < 1e-9 && math.Abs(whole) <= maxScale
}

// isWidened reports whether wide is what becomes of short as a float32, as 2.700000047683716 does of 2.7.
// Large whole numbers are left out, since neighbours among them share a float32.
func isWidened(wide, short float64) bool {
	narrowed := float64(float32(short))
	return wide != short && narrowed != math.Trunc(narrowed) && math.Abs(wide-narrowed) < math.Abs(short-narrowed)/4
}

// as returns the pairing as it would be if the contract gave the field that type.
func (p pairing) as(name string, sent []byte) pairing {
	p.schema = nil
	p.hint, _ = logical.Parse(name)
	p.mine, _ = logical.Render(nil, jx.DecodeBytes(sent), nil, p.hint)
	return p
}

// typed adds the type to a clue, where state.types would have a say.
func (p pairing) typed(c Clue, name string) Clue {
	if !p.v.opaque && (p.schema == nil || p.schema.Meaning == logical.Plain) {
		c.Setting, c.Value = FieldType, name
	}
	return c
}

// sameNumber compares a field of the type float32, number or scaled with a cell, which may be a number or its text.
func sameNumber(t *logical.Type, mine, cell []byte) bool {
	if t.Meaning == logical.Float32 {
		a, errA := strconv.ParseFloat(string(mine), 32)
		b, errB := strconv.ParseFloat(string(cell), 32)
		return errA == nil && errB == nil && a == b
	}
	a, okA := appendNumber(nil, mine)
	b, okB := appendNumber(nil, cell)
	return t.Meaning == logical.Scaled && okA && okB && bytes.Equal(a, b)
}
