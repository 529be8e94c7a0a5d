package contract

import (
	"encoding/json"

	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// JSONSchema describes the contract to editors.
func JSONSchema() ([]byte, error) {
	shared := map[*shape]string{profileShape: "profile", topicShape: "topic", familyShape: "family", stateShape: "state", policyShape: "policy",
		approvalShape: "approval", groupShape: "group", waiverShape: "waiver", configShape: "config"}
	defs := map[string]any{}
	for s, name := range shared {
		defs[name] = s.schema(shared)
	}
	root := format.schema(shared)
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "topicguard contract"
	root["definitions"] = defs
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

func (s *shape) schema(shared map[*shape]string) map[string]any {
	child := func(c *shape) map[string]any {
		if name, ok := shared[c]; ok {
			return map[string]any{"$ref": "#/definitions/" + name}
		}
		return c.schema(shared)
	}
	out, properties := map[string]any{}, map[string]any{}
	types := append([]string{"null"}, s.types...)
	if s.fields != nil {
		types, out["additionalProperties"] = append(types, "object"), false
		for name, field := range s.fields {
			properties[name] = child(field)
		}
	}
	if s.each != nil {
		types, out["additionalProperties"] = append(types, "object"), child(s.each)
	}
	if s == configShape {
		// Named only so that editors complete them: vendors add keys of their own.
		for _, key := range topicconfig.Keys() {
			properties[key] = true
		}
	}
	if s.item != nil {
		types, out["items"] = append(types, "array"), child(s.item)
	}
	if s.choices != nil {
		choices := []any{nil}
		for _, c := range s.choices {
			choices = append(choices, c)
		}
		out["enum"] = choices
	}
	if len(properties) > 0 {
		out["properties"] = properties
	}
	if s.required != nil {
		out["required"] = s.required
	}
	if s.doc != "" {
		out["description"] = s.doc
	}
	out["type"] = types
	return out
}
