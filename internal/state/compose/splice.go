package compose

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
)

// A member is an object's field or an array's item, and where its value lies in the JSON.
type member struct {
	name       string
	value      []byte
	start, end int
}

func typeOf(json []byte) jx.Type { return jx.DecodeBytes(json).Next() }

// members lists an object's fields or an array's items, and nothing for any other JSON.
func members(json []byte) (all []member) {
	add := func(d *jx.Decoder, name string) error {
		raw, err := d.Raw()
		if err != nil {
			return err
		}
		raw = bytes.TrimSpace(raw)
		start := cap(json) - cap(raw) // Raw returns a part of its input
		all = append(all, member{name, raw, start, start + len(raw)})
		return nil
	}
	switch d := jx.DecodeBytes(json); d.Next() { // the decoders have validated it
	case jx.Object:
		_ = d.Obj(add)
	case jx.Array:
		_ = d.Arr(func(d *jx.Decoder) error { return add(d, strconv.Itoa(len(all))) })
	}
	return all
}

// lastNamed returns the place of a member, or -1. Of two with one name, readers take the last.
func lastNamed(all []member, name string) int {
	for i, m := range slices.Backward(all) {
		if m.name == name {
			return i
		}
	}
	return -1
}

// find returns the JSON at a path, or nil.
func find(json []byte, path []string) []byte {
	for _, name := range path {
		all := members(json)
		i := lastNamed(all, name)
		if i < 0 {
			return nil
		}
		json = all[i].value
	}
	return json
}

// splice puts a value at a path, or for nil takes the field out, and leaves every other byte as it is.
// It makes an object where the path leads through null or nothing, and is false where it leads through anything else.
func splice(json []byte, path []string, value []byte) ([]byte, bool) {
	if len(path) == 0 {
		return value, value != nil
	}
	all := members(json)
	i := lastNamed(all, path[0])
	switch kind := typeOf(json); {
	case i < 0 && value == nil:
		return json, true
	case i >= 0 && value == nil && len(path) == 1:
		return without(json, all, i), kind == jx.Object
	case i >= 0:
		inner, ok := splice(all[i].value, path[1:], value)
		return slices.Concat(json[:all[i].start], inner, json[all[i].end:]), ok
	case kind == jx.Null:
		return splice([]byte("{}"), path, value)
	case kind != jx.Object:
		return nil, false
	}
	inner, ok := splice([]byte("{}"), path[1:], value)
	at, comma := bytes.IndexByte(json, '{')+1, ""
	if len(all) > 0 {
		at, comma = all[len(all)-1].end, ","
	}
	return slices.Concat(json[:at], []byte(comma), quote(path[0]), []byte(":"), inner, json[at:]), ok
}

// without cuts a field out of an object, with one comma.
func without(json []byte, all []member, i int) []byte {
	from, to := bytes.IndexByte(json, '{')+1, all[i].end
	if i > 0 {
		from = all[i-1].end
	} else if len(all) > 1 {
		to += bytes.IndexByte(json[to:], ',') + 1
	}
	return slices.Concat(json[:from], json[to:])
}

func quote(text string) []byte {
	var w jx.Writer
	w.Str(text)
	return w.Buf
}

// textOf returns the text of a string, and any other JSON as it is.
func textOf(json []byte) string {
	text, err := jx.DecodeBytes(json).Str()
	if err != nil {
		return string(json)
	}
	return text
}
