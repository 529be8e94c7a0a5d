package serde

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/avro"
)

func (s *avroSchema) Encode(text []byte, _ string) (indexes, body []byte, err error) {
	var value any
	d := json.NewDecoder(bytes.NewReader(text))
	if d.UseNumber(); !json.Valid(text) || d.Decode(&value) != nil {
		return nil, nil, errors.New("it is not JSON")
	}
	if value, err = s.fit(value, s.root, "", 0); err == nil {
		body, err = s.Schema.Encode(value)
	}
	if _, n := binary.Varint(body); s.isBare() {
		body = body[n:]
	}
	return nil, append([]byte{}, body...), err
}

// fit gives a JSON value the Go type that the library takes for a node. A CSV cell has only its text.
func (s *avroSchema) fit(value any, n *avro.SchemaNode, namespace string, depth int) (_ any, err error) {
	if n = s.resolve(n, namespace); n.Name != "" {
		namespace = n.Namespace
	}
	switch v := value.(type) {
	case json.Number:
		if n.Type == "string" {
			return v.String(), nil
		}
	case string:
		return fitString(v, n)
	case []any:
		for i := 0; n.Items != nil && i < len(v) && err == nil; i++ {
			v[i], err = s.fit(v[i], n.Items, namespace, depth+1)
		}
	case map[string]any:
		err = s.fitObject(v, n, namespace, depth)
	}
	return value, err
}

func fitString(text string, n *avro.SchemaNode) (any, error) {
	switch isNumber := json.Valid([]byte(text)); n.Type {
	case "int", "long", "float", "double":
		if day, err := time.Parse(time.DateOnly, text); err == nil && n.LogicalType == "date" {
			return day, nil
		} else if isNumber {
			return json.Number(text), nil
		}
	case "bytes", "fixed":
		if n.LogicalType == "decimal" && isNumber {
			return json.Number(text), nil
		} else if n.LogicalType == "" {
			return base64.StdEncoding.DecodeString(text)
		}
	}
	return text, nil
}

func (s *avroSchema) fitObject(object map[string]any, n *avro.SchemaNode, namespace string, depth int) (err error) {
	if depth > maxDepth {
		return errors.New("it is nested too deep")
	}
	for i := range n.Fields {
		f := &n.Fields[i]
		if _, stated := object[f.Name]; !stated && !f.HasDefault {
			object[f.Name] = s.zero(&f.Type, namespace)
		}
	}
	for name, value := range object {
		of := n.Values
		if i := slices.IndexFunc(n.Fields, func(f avro.SchemaField) bool { return f.Name == name }); i >= 0 {
			of = &n.Fields[i].Type
		} else if n.Type == "record" {
			return fmt.Errorf("the schema has no field %q", name)
		}
		if of != nil && err == nil {
			object[name], err = s.fit(value, of, namespace, depth+1)
		}
	}
	return err
}

// zero returns the JSON value of a field that was left out.
func (s *avroSchema) zero(n *avro.SchemaNode, namespace string) any {
	if slices.ContainsFunc(n.Branches, func(b avro.SchemaNode) bool { return b.Type == "null" }) {
		return nil
	} else if len(n.Branches) > 0 {
		n = &n.Branches[0]
	}
	switch n = s.resolve(n, namespace); {
	case n.LogicalType == "uuid":
		return "00000000-0000-0000-0000-000000000000"
	case n.LogicalType == "decimal", slices.Contains([]string{"int", "long", "float", "double"}, n.Type):
		return json.Number("0")
	case len(n.Symbols) > 0:
		return n.Symbols[0]
	}
	return map[string]any{
		"boolean": false, "string": "", "bytes": []byte{}, "fixed": make([]byte, n.Size), "array": []any{}, "map": map[string]any{}, "record": map[string]any{},
	}[n.Type]
}
