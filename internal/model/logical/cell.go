package logical

import (
	"math/big"
	"regexp"
	"strings"

	"github.com/go-faster/jx"
)

// Respells reports whether Cell changes the cells of a database column with this type.
func (t *Type) Respells() bool {
	if t == nil {
		return false
	}
	switch t.Meaning {
	case Money, ZonedClock, Interval, Bits, Hstore, Point:
		return true
	}
	return t.Items.Respells()
}

// Cell appends a source's cell as Render spells the same value.
func (t *Type) Cell(dst, cell []byte) []byte {
	d := jx.DecodeBytes(cell)
	if t.Item() != nil && d.Next() == jx.Array {
		var items []string
		_ = d.Arr(func(d *jx.Decoder) error { // a source makes only valid cells
			raw, err := d.Raw()
			items = append(items, string(t.Items.Cell(nil, raw)))
			return err
		})
		return append(dst, "["+strings.Join(items, ",")+"]"...)
	}
	if text, err := d.Str(); err == nil && t != nil {
		if out := t.fromCell(dst, text); out != nil {
			return out
		}
	}
	return append(dst, cell...)
}

var (
	pointCell  = regexp.MustCompile(`^\((-?\d[\d.e+-]*),(-?\d[\d.e+-]*)\)$`)
	hstorePair = regexp.MustCompile(`(?s)"((?:[^"\\]|\\.)*)"=>(?:NULL|(")((?:[^"\\]|\\.)*)")`)
	escaped    = regexp.MustCompile(`(?s)\\(.)`)
	cents      = regexp.MustCompile(`[.,](\d{1,2})\D*$`)
	notDigits  = regexp.MustCompile(`\D`)
)

func (t *Type) fromCell(dst []byte, text string) []byte {
	switch t.Meaning {
	case Bits:
		if n, ok := new(big.Int).SetString("0"+text, 2); ok {
			return n.Append(dst, 10)
		}
	case Point:
		if m := pointCell.FindStringSubmatch(text); m != nil {
			return append(dst, "["+m[1]+","+m[2]+"]"...)
		}
	case Hstore:
		return hstore(dst, text)
	case Money:
		return money(dst, text)
	case JSON:
		return t.fromString(dst, text)
	case Float32:
		return t.fromNumber(dst, text)
	}
	return t.fromTimeText(dst, text)
}

func hstore(dst []byte, text string) []byte {
	dst = append(dst, '{')
	for i, m := range hstorePair.FindAllStringSubmatch(text, -1) {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst = append(quote(dst, escaped.ReplaceAllString(m[1], "$1")), ':'); m[2] == "" {
			dst = append(dst, "null"...)
		} else {
			dst = quote(dst, escaped.ReplaceAllString(m[3], "$1"))
		}
	}
	return append(dst, '}')
}

// money reads an amount as the server's locale prints it.
func money(dst []byte, text string) []byte {
	n, ok := new(big.Int).SetString(notDigits.ReplaceAllString(text, ""), 10)
	if !ok {
		return nil
	}
	if strings.ContainsAny(text, "-(") {
		dst = append(dst, '-')
	}
	scale := 0
	if m := cents.FindStringSubmatch(text); m != nil {
		scale = len(m[1])
	}
	return appendScaled(dst, n.Append(nil, 10), scale)
}

// OtherReading returns what a rendered field is if its digits were base64 after all, or nil if it has one reading.
func (t *Type) OtherReading(field []byte) []byte {
	text, err := jx.DecodeBytes(field).Str()
	if err != nil || t == nil || t.Meaning != Numeric || t.IsText || !t.couldBeText(text) {
		return nil
	}
	return unscaled(nil, text, t.Scale)
}
