package decode

import (
	"maps"
	"slices"
	"strings"
)

// A Change is one field in which two values differ. A side that lacks the field is nil.
type Change struct {
	Field    string // a name or a JSON Pointer
	From, To []byte
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Changes lists the fields that differ by meaning between two JSON objects. It is false if either is no object.
func Changes(from, to []byte) (changes []Change, ok bool) {
	if !isObject(from) || !isObject(to) {
		return nil, false
	}
	return appendChanges(nil, "", from, to), true
}

func isObject(json []byte) bool {
	_, err := new(digester).text(json, Exact, nil)
	return err == nil && trimSpace(json)[0] == '{'
}

func appendChanges(changes []Change, parent string, from, to []byte) []Change {
	sides := map[string][2][]byte{}
	for i, json := range [][]byte{from, to} {
		for _, f := range fieldsIn(json) {
			both := sides[f.name]
			both[i] = f.json
			sides[f.name] = both
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sides)) {
		before, after := sides[name][0], sides[name][1]
		pointer := parent + "/" + pointerEscapes.Replace(name)
		switch {
		case new(Values).equal(before, after):
		case isObject(before) && isObject(after):
			changes = appendChanges(changes, pointer, before, after)
		case parent == "":
			changes = append(changes, Change{name, before, after})
		default:
			changes = append(changes, Change{pointer, before, after})
		}
	}
	return changes
}
