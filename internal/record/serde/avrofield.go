package serde

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/twmb/avro"
)

// write appends an Edit's JSON as a value of a type. Unlike Encode it fills in nothing.
func (s *avroSchema) write(dst []byte, n avroNode, json []byte, depth int) ([]byte, bool) {
	if depth > maxDepth {
		return nil, false
	}
	switch n.Type {
	case "null":
		return dst, jx.DecodeBytes(json).Next() == jx.Null
	case "union":
		return s.writeUnion(dst, n, json, depth)
	case "record":
		return s.writeRecord(dst, n, json, depth)
	case "array":
		return s.writeArray(dst, n, json, depth)
	case "map":
		return s.writeMap(dst, n, json, depth)
	}
	text, ok := scalar(json)
	if !ok {
		return nil, false
	}
	return writeAvroScalar(dst, n, text)
}

// avroTypes lists the types that each kind of JSON can be without a conversion.
var avroTypes = map[jx.Type][]string{
	jx.Null: {"null"}, jx.Bool: {"boolean"}, jx.Number: {"int", "long", "float", "double"},
	jx.String: {"string", "enum", "bytes", "fixed"}, jx.Array: {"array"}, jx.Object: {"record", "map"},
}

// writeUnion refuses a value that two branches could hold, since readers may treat them differently.
func (s *avroSchema) writeUnion(dst []byte, n avroNode, json []byte, depth int) ([]byte, bool) {
	natural, isOptional := avroTypes[jx.DecodeBytes(json).Next()], len(notNull(n)) == 1
	var fits [][]byte
	for i := range n.Branches {
		branch := s.node(&n.Branches[i], n.namespace)
		if !isOptional && !slices.Contains(natural, branch.Type) {
			continue
		}
		if out, ok := s.write(binary.AppendVarint(nil, int64(i)), branch, json, depth+1); ok {
			fits = append(fits, out)
		}
	}
	if len(fits) != 1 {
		return nil, false
	}
	return append(dst, fits[0]...), true
}

func (s *avroSchema) writeRecord(dst []byte, n avroNode, json []byte, depth int) ([]byte, bool) {
	fields, _, ok := objectFields(json)
	ok = ok && len(fields) == len(n.Fields)
	for i := 0; ok && i < len(n.Fields); i++ {
		dst, ok = s.write(dst, s.node(&n.Fields[i].Type, n.namespace), fields[n.Fields[i].Name], depth+1)
	}
	return dst, ok
}

func (s *avroSchema) writeArray(dst []byte, n avroNode, json []byte, depth int) ([]byte, bool) {
	items, ok := arrayItems(json)
	if len(items) > 0 {
		dst = binary.AppendVarint(dst, int64(len(items)))
	}
	for i := 0; ok && i < len(items); i++ {
		dst, ok = s.write(dst, s.node(n.Items, n.namespace), items[i], depth+1)
	}
	return append(dst, 0), ok
}

func (s *avroSchema) writeMap(dst []byte, n avroNode, json []byte, depth int) ([]byte, bool) {
	fields, names, ok := objectFields(json)
	if len(names) > 0 {
		dst = binary.AppendVarint(dst, int64(len(names)))
	}
	for i := 0; ok && i < len(names); i++ {
		dst, ok = s.write(appendSized(dst, []byte(names[i])), s.node(n.Values, n.namespace), fields[names[i]], depth+1)
	}
	return append(dst, 0), ok
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}

func writeAvroScalar(dst []byte, n avroNode, text string) ([]byte, bool) {
	switch n.Type {
	case "boolean":
		value, ok := boolean(text)
		if value {
			return append(dst, 1), ok
		}
		return append(dst, 0), ok
	case "int", "long":
		number, ok := wholeNumber(text, map[string]int{"int": 32, "long": 64}[n.Type], true)
		if !ok {
			return nil, false
		}
		return binary.AppendVarint(dst, number.Int64()), true
	case "float":
		f, ok := floatNumber(text, 32)
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f))), ok
	case "double":
		f, ok := floatNumber(text, 64)
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), ok
	case "string":
		return appendSized(dst, []byte(text)), utf8.ValidString(text)
	case "enum":
		i := slices.Index(n.Symbols, text)
		return binary.AppendVarint(dst, int64(i)), i >= 0
	case "bytes":
		raw, ok := avroBytes(n.SchemaNode, text)
		return appendSized(dst, raw), ok
	case "fixed":
		raw, ok := avroBytes(n.SchemaNode, text)
		return append(dst, raw...), ok && len(raw) == n.Size
	}
	return nil, false
}

func avroBytes(n *avro.SchemaNode, text string) ([]byte, bool) {
	if n.LogicalType == "uuid" && n.OkLogicalType() {
		raw, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		return raw, err == nil
	}
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || n.LogicalType != "decimal" || !n.OkLogicalType() || len(raw) == 0 {
		return raw, err == nil
	}
	unscaled, sign := new(big.Int).SetBytes(raw), byte(0)
	if raw[0]&0x80 != 0 {
		sign = 0xff
		unscaled.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))), unscaled)
	}
	padding := bytes.Repeat([]byte{sign}, max(0, n.Size-len(raw)))
	return append(padding, raw...), len(unscaled.String()) <= n.Precision
}
