package serde

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"
)

// noteTwins notes the records of a union that JSON would not tell apart, since their fields have the same names.
func (s *avroSchema) noteTwins(branches []avro.SchemaNode, namespace string) {
	byFields := map[string]string{}
	for i := range branches {
		n := s.resolve(&branches[i], namespace)
		if n.Type != "record" {
			continue
		}
		var names []string
		for _, f := range n.Fields {
			names = append(names, f.Name)
		}
		slices.Sort(names)
		fields, name := fmt.Sprint(names), fullName(n.Name, n.Namespace)
		if twin, ok := byFields[fields]; ok {
			s.twins[twin], s.twins[name] = true, true
		}
		byFields[fields] = name
	}
}

// naming makes each of the records say which one it is.
func naming(records map[string]bool) avro.SchemaOpt {
	return avro.WithCustomType(avro.CustomType{AvroType: "record", Decode: func(value any, n *avro.SchemaNode) (any, error) {
		if object, ok := value.(map[string]any); ok && records[fullName(n.Name, n.Namespace)] {
			object["@type"] = fullName(n.Name, n.Namespace)
		}
		return value, nil
	}})
}

// withoutBadDefaults takes out the common defaults that do not fit their fields. A registry does not check them.
func withoutBadDefaults(text string) string {
	var schema any
	d := json.NewDecoder(strings.NewReader(text))
	if d.UseNumber(); d.Decode(&schema) != nil {
		return text
	}
	dropBadDefaults(schema)
	mended, _ := json.Marshal(schema) // it came from JSON
	return string(mended)
}

func dropBadDefaults(node any) {
	switch n := node.(type) {
	case []any:
		for _, item := range n {
			dropBadDefaults(item)
		}
	case map[string]any:
		branches, _ := n["type"].([]any)
		nullable := n["type"] == "null" || slices.Contains(branches, "null")
		_, isText := n["default"].(string)
		if n["default"] == nil && !nullable || isText && slices.Contains([]any{"int", "long", "boolean"}, n["type"]) {
			delete(n, "default")
		}
		for _, name := range []string{"type", "fields", "items", "values"} {
			dropBadDefaults(n[name])
		}
	}
}
