package tabular

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
)

// An Encoder appends the JSON for a value as a driver gave it.
type Encoder func(dst, raw []byte) []byte

// AppendRaw is for a value that is JSON already.
func AppendRaw(dst, raw []byte) []byte { return append(dst, raw...) }

// AppendString keeps bytes that are not UTF-8, since replacing them would make different texts equal.
func AppendString[T string | []byte](dst []byte, text T) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		b := text[i]
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		dst = append(dst, text[start:i]...)
		start = i + 1
		if b < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', digits[b>>4], digits[b&15])
		} else {
			dst = append(dst, '\\', b)
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// AppendBase64 is for binary values.
func AppendBase64(dst, raw []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"')
}

// AppendNumber copies a number's digits. NaN and the infinities become strings.
func AppendNumber(dst, raw []byte) []byte {
	if len(raw) == 0 || !IsDigit(raw[len(raw)-1]) {
		return AppendString(dst, raw)
	}
	for len(raw) > 1 && raw[0] == '0' && IsDigit(raw[1]) { // MySQL's ZEROFILL
		raw = raw[1:]
	}
	return append(dst, raw...)
}

// AppendFloat writes the shortest spelling. NaN and the infinities become strings.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case f != 0 && (math.Abs(f) < 1e-6 || math.Abs(f) >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// AppendTimestamp respells "2024-05-06 07:08:09.50+00", from a session in UTC.
// It leaves "infinity" and years BC as they are.
func AppendTimestamp(dst, raw []byte) []byte {
	date, clock, ok := bytes.Cut(bytes.TrimSuffix(raw, []byte("+00")), []byte(" "))
	if !ok || len(clock) == 0 || !IsDigit(clock[len(clock)-1]) {
		return AppendString(dst, raw)
	}
	dst = append(append(dst, '"'), date...)
	dst = append(append(dst, 'T'), TrimFraction(clock)...)
	return append(dst, 'Z', '"')
}

// TrimFraction drops the zeros that end a fraction of a second.
func TrimFraction(clock []byte) []byte {
	if bytes.IndexByte(clock, '.') < 0 {
		return clock
	}
	return bytes.TrimSuffix(bytes.TrimRight(clock, "0"), []byte("."))
}

// IsDigit reports whether b is an ASCII digit.
func IsDigit(b byte) bool { return '0' <= b && b <= '9' }

// A Batch holds the cells of some rows in one buffer.
type Batch struct {
	Data  []byte
	Ends  []int
	cells [][]byte
}

// Reset empties the batch, and keeps its memory.
func (b *Batch) Reset() { b.Data, b.Ends = b.Data[:0], b.Ends[:0] }

// EndCell ends the cell that has been appended to data.
func (b *Batch) EndCell() { b.Ends = append(b.Ends, len(b.Data)) }

// Cell counts through all rows, from 0.
func (b *Batch) Cell(i int) []byte {
	start := 0
	if i > 0 {
		start = b.Ends[i-1]
	}
	return b.Data[start:b.Ends[i]:b.Ends[i]]
}

// Drain passes on each row, and empties the batch.
func (b *Batch) Drain(width int, fn func(cells [][]byte) error) error {
	defer b.Reset()
	for first := 0; first < len(b.Ends); first += width {
		b.cells = b.cells[:0]
		for i := range width {
			b.cells = append(b.cells, b.Cell(first+i))
		}
		if err := fn(b.cells); err != nil {
			return err
		}
	}
	return nil
}
