package compose

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// connectField returns the part of a Connect schema that describes a path, or nil.
func connectField(schema []byte, path []string) []byte {
	for _, name := range path {
		fields := members(find(schema, []string{"fields"}))
		i := slices.IndexFunc(fields, func(f member) bool { return textOf(find(f.value, []string{"field"})) == name })
		if i < 0 {
			return nil
		}
		schema = fields[i].value
	}
	return schema
}

// fitsConnect reports whether Connect's JsonConverter would read a value as it is written.
// It fails on a null that is not optional, or takes the default, and it cuts a number down to its type.
func fitsConnect(schema, json []byte) bool {
	if typeOf(schema) != jx.Object {
		return true
	}
	if json == nil || typeOf(json) == jx.Null {
		return string(find(schema, []string{"optional"})) == "true"
	}
	size, isInteger := strings.CutPrefix(textOf(find(schema, []string{"type"})), "int")
	if !isInteger {
		return true
	}
	bits, _ := strconv.Atoi(size) // the decoder knows only int8 to int64
	_, err := strconv.ParseInt(string(json), 10, bits)
	return err == nil
}
