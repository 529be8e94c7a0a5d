package serde

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// A jsonSchema only gives types. Its values are not validated, as a consumer by default does not.
type jsonSchema struct {
	files map[string]any
	refs  map[string]*logical.Type
	whole *logical.Type
}

// JSONSchema compiles the last of the texts, which may refer to the others.
func JSONSchema(texts []Text) (Schema, error) {
	s := &jsonSchema{files: map[string]any{}, refs: map[string]*logical.Type{}}
	for _, text := range texts {
		var file any
		d := json.NewDecoder(strings.NewReader(text.Schema))
		if d.UseNumber(); d.Decode(&file) != nil {
			return nil, errors.New("it is not JSON")
		}
		s.files[text.Name] = file
	}
	s.whole = s.follow(texts[len(texts)-1].Name, "#")
	return s, nil
}

func (s *jsonSchema) follow(file, ref string) *logical.Type {
	other, pointer, _ := strings.Cut(ref, "#")
	if other != "" {
		file = other
	}
	if t := s.refs[file+"#"+pointer]; t != nil {
		return t
	}
	t, node := &logical.Type{Fields: map[string]*logical.Type{}}, s.files[file]
	s.refs[file+"#"+pointer] = t
	for _, name := range strings.Split(pointer, "/")[1:] {
		object, _ := node.(map[string]any)
		node = object[name]
	}
	s.fill(t, file, node)
	return t
}

func (s *jsonSchema) typeOf(file string, node any) *logical.Type {
	t := &logical.Type{Fields: map[string]*logical.Type{}}
	s.fill(t, file, node)
	return t
}

func (s *jsonSchema) fill(t *logical.Type, file string, node any) {
	n, ok := node.(map[string]any)
	if !ok {
		return
	}
	if ref, ok := n["$ref"].(string); ok {
		*t = *s.follow(file, ref)
	}
	// Connect spells an optional field as a choice of null and its type.
	if choice, _ := n["oneOf"].([]any); len(choice) == 2 {
		for i, branch := range choice {
			if b, _ := branch.(map[string]any); b["type"] == "null" {
				s.fill(t, file, choice[1-i])
			}
		}
	}
	t.IsText = t.IsText || n["type"] == "string" && n["connect.type"] != "bytes"
	connectMeaning(t, n["title"], n)
	if value, ok := n["default"]; ok {
		t.Default, _ = json.Marshal(value) // it came from JSON
	}
	if n["items"] != nil {
		t.Items = s.typeOf(file, n["items"])
	}
	properties, _ := n["properties"].(map[string]any)
	for name, property := range properties {
		t.Fields[name] = s.typeOf(file, property)
	}
}

func (s *jsonSchema) Decode(dst, data []byte) ([]byte, *logical.Type, error) {
	return append(dst, data...), s.whole, nil
}

func (*jsonSchema) Encode(text []byte, _ string) (indexes, body []byte, err error) {
	return nil, bytes.Clone(text), nil
}

// Later is nil, since a JSON Schema reader fills in no default.
func (*jsonSchema) Later(Schema, *logical.Type) *logical.Type { return nil }
