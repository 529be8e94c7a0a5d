package decode

import (
	"bytes"
	"strconv"
)

// plainZeros is how many zeros a canonical number spells out before it takes an exponent.
const plainZeros = 40

// appendNumber appends the one spelling of a decimal number: 1.0, 1e0 and +01
// all give 1. No float is involved, so 2^53 and 2^53+1 stay apart.
func appendNumber(dst, text []byte) ([]byte, bool) {
	if isPlainInteger(text) {
		return append(dst, text...), true
	}
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	exponent := 0
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		n, err := strconv.ParseInt(string(text[i+1:]), 10, 32)
		if err != nil {
			return dst, false
		}
		text, exponent = text[:i], int(n)
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return dst, false
	}
	var room [48]byte
	all := bytes.TrimLeft(append(append(room[:0], whole...), fraction...), "0")
	digits := bytes.TrimRight(all, "0")
	if len(digits) == 0 {
		return append(dst, '0'), true
	}
	if negative {
		dst = append(dst, '-')
	}
	return appendScaled(dst, digits, exponent-len(fraction)+len(all)-len(digits)), true
}

func appendScaled(dst, digits []byte, exponent int) []byte {
	const zeros = "0000000000000000000000000000000000000000"
	switch point := len(digits) + exponent; {
	case exponent > plainZeros || point < -plainZeros:
		return strconv.AppendInt(append(append(dst, digits...), 'e'), int64(exponent), 10)
	case exponent >= 0:
		return append(append(dst, digits...), zeros[:exponent]...)
	case point > 0:
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	default:
		return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
	}
}

func isPlainInteger(text []byte) bool {
	return len(text) > 0 && len(text) <= plainZeros && (text[0] != '0' || len(text) == 1) && allDigits(text)
}

func allDigits(text []byte) bool {
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}
