package decode

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/contract"
)

// ErrFormat is the error for bytes that are not of their declared format.
var ErrFormat = errors.New("it is not of the declared format")

// integer reads Kafka's big-endian IntegerSerializer or LongSerializer.
func integer(format contract.Format, raw []byte) (int64, bool) {
	switch {
	case format == contract.Int32 && len(raw) == 4:
		return int64(int32(binary.BigEndian.Uint32(raw))), true
	case format == contract.Int64 && len(raw) == 8:
		return int64(binary.BigEndian.Uint64(raw)), true
	}
	return 0, false
}

func quote(dst, text []byte) []byte {
	w := jx.Writer{Buf: dst}
	w.ByteStr(text)
	return w.Buf
}

// ToJSON writes a key or value as one line of JSON: a string, a number, itself, or base64 for bytes.
func ToJSON(format contract.Format, raw []byte) ([]byte, error) {
	switch n, isInteger := integer(format, raw); {
	case isInteger:
		return strconv.AppendInt(nil, n, 10), nil
	case format == contract.Bytes:
		return quote(nil, base64.StdEncoding.AppendEncode(nil, raw)), nil
	case format == contract.String && utf8.Valid(raw):
		return quote(nil, raw), nil
	case format == contract.JSON && utf8.Valid(raw):
		var line bytes.Buffer
		if json.Compact(&line, raw) == nil {
			return line.Bytes(), nil
		}
	}
	return nil, ErrFormat
}

// FromJSON undoes ToJSON.
func FromJSON(format contract.Format, text []byte) (raw []byte, err error) {
	switch d := jx.DecodeBytes(text); format {
	case contract.String:
		raw, err = d.StrAppend([]byte{})
	case contract.Bytes:
		raw, err = d.Base64Append([]byte{})
	case contract.Int32:
		var n int32
		n, err = d.Int32()
		raw = binary.BigEndian.AppendUint32(nil, uint32(n))
	case contract.Int64:
		var n int64
		n, err = d.Int64()
		raw = binary.BigEndian.AppendUint64(nil, uint64(n))
	default:
		raw = text
	}
	if err != nil {
		return nil, ErrFormat
	}
	return raw, nil
}

// Show writes a key or value for a person. What is not of its format comes as base64.
func Show(format contract.Format, raw []byte) string {
	if n, ok := integer(format, raw); ok {
		return strconv.FormatInt(n, 10)
	}
	if (format == contract.String || format == contract.JSON) && utf8.Valid(raw) {
		return string(raw)
	}
	return "base64:" + base64.StdEncoding.EncodeToString(raw)
}

// scalarText appends the text of a JSON string, number or boolean. It is false for anything else.
func scalarText(dst []byte, d *jx.Decoder, json []byte) ([]byte, bool) {
	switch d.ResetBytes(json); d.Next() {
	case jx.String:
		text, err := d.StrAppend(dst)
		return text, err == nil
	case jx.Number, jx.Bool:
		return append(dst, trimSpace(json)...), true
	}
	return dst, false
}

// Guess picks the format that most samples fit, for a topic that has no contract. A postcode may be
// a JSON number by chance, so scalars count only for values, and only if all are JSON.
func Guess(samples [][]byte, isKey bool) contract.Format {
	var structured, scalars, text int
	for _, raw := range samples {
		if !utf8.Valid(raw) || bytes.IndexByte(raw, 0) >= 0 {
			continue
		}
		text++
		if first := jx.DecodeBytes(raw).Next(); jx.Valid(raw) && (first == jx.Object || first == jx.Array) {
			structured++
		} else if jx.Valid(raw) {
			scalars++
		}
	}
	switch {
	case structured > 0 && 2*structured >= len(samples), !isKey && structured+scalars == len(samples):
		return contract.JSON
	case 2*text >= len(samples):
		return contract.String
	}
	return contract.Bytes
}
