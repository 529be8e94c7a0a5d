package schemes

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
)

// An encoder appends the JSON for a value as a driver gave it.
type encoder func(dst, raw []byte) []byte

func appendRaw(dst, raw []byte) []byte { return append(dst, raw...) }

// appendString keeps bytes that are not UTF-8, since replacing them would make different texts equal.
func appendString[T string | []byte](dst []byte, text T) []byte {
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

func appendBase64(dst, raw []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"')
}

// appendNumber copies a number's digits. NaN and the infinities become strings.
func appendNumber(dst, raw []byte) []byte {
	if len(raw) == 0 || !isDigit(raw[len(raw)-1]) {
		return appendString(dst, raw)
	}
	for len(raw) > 1 && raw[0] == '0' && isDigit(raw[1]) { // MySQL's ZEROFILL
		raw = raw[1:]
	}
	return append(dst, raw...)
}

func appendFloat(dst []byte, f float64, bits int) []byte {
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

// appendTimestamp respells "2024-05-06 07:08:09.50+00", from a session in UTC.
// It leaves "infinity" and years BC as they are.
func appendTimestamp(dst, raw []byte) []byte {
	date, clock, ok := bytes.Cut(bytes.TrimSuffix(raw, []byte("+00")), []byte(" "))
	if !ok || len(clock) == 0 || !isDigit(clock[len(clock)-1]) {
		return appendString(dst, raw)
	}
	dst = append(append(dst, '"'), date...)
	dst = append(append(dst, 'T'), trimFraction(clock)...)
	return append(dst, 'Z', '"')
}

func trimFraction(clock []byte) []byte {
	if bytes.IndexByte(clock, '.') < 0 {
		return clock
	}
	return bytes.TrimSuffix(bytes.TrimRight(clock, "0"), []byte("."))
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// A batch holds the cells of some rows in one buffer.
type batch struct {
	data  []byte
	ends  []int
	cells [][]byte
}

func (b *batch) reset() { b.data, b.ends = b.data[:0], b.ends[:0] }

// endCell ends the cell that has been appended to data.
func (b *batch) endCell() { b.ends = append(b.ends, len(b.data)) }

func (b *batch) cell(i int) []byte {
	start := 0
	if i > 0 {
		start = b.ends[i-1]
	}
	return b.data[start:b.ends[i]:b.ends[i]]
}

// drain passes on each row, and empties the batch.
func (b *batch) drain(width int, fn func(cells [][]byte) error) error {
	defer b.reset()
	for first := 0; first < len(b.ends); first += width {
		b.cells = b.cells[:0]
		for i := range width {
			b.cells = append(b.cells, b.cell(first+i))
		}
		if err := fn(b.cells); err != nil {
			return err
		}
	}
	return nil
}
