package serde

import (
	"encoding/binary"
	"slices"

	"github.com/twmb/avro"
)

// An avroNode is a type with its reference looked up, and the namespace that its own references start from.
type avroNode struct {
	*avro.SchemaNode
	namespace string
}

func (s *avroSchema) node(n *avro.SchemaNode, namespace string) avroNode {
	if n.Branches == nil {
		n = s.resolve(n, namespace)
	}
	if n.Name != "" {
		namespace = n.Namespace
	}
	return avroNode{n, namespace}
}

// Edit copies the bytes of every field that no edit names, so nothing about them can change.
func (s *avroSchema) Edit(data []byte, edits []Edit) (indexes, body []byte, err error) {
	if _, _, err := s.Decode(nil, data); err != nil {
		return nil, nil, err
	}
	return s.editRoot(append([]byte{}, data...), edits)
}

func (s *avroSchema) Make(_ []byte, edits []Edit) (indexes, body []byte, err error) {
	return s.editRoot(nil, edits)
}

func (s *avroSchema) editRoot(old []byte, edits []Edit) (indexes, body []byte, err error) {
	body, err = s.edit([]byte{}, s.node(s.root, ""), old, nil, edits)
	if err == nil && s.isBare() && len(edits) > 0 {
		_, n := binary.Varint(body)
		body = body[n:]
	}
	return nil, body, err
}

// edit appends the value at a path. Old has its bytes, and is nil if there was none.
func (s *avroSchema) edit(dst []byte, n avroNode, old []byte, path []string, edits []Edit) ([]byte, error) {
	if i := editAt(edits, len(path)); i >= 0 {
		out, ok := s.write(dst, n, edits[i].JSON, 0)
		if !ok {
			return nil, &EditError{path, ErrMisfit}
		}
		return out, nil
	}
	switch {
	case len(edits) == 0 && old == nil:
		return nil, &EditError{path, ErrUnset}
	case len(edits) == 0:
		return append(dst, old...), nil
	case n.Branches != nil:
		return s.editUnion(dst, n, old, path, edits)
	case n.Type == "record":
		return s.editRecord(dst, n, old, path, edits)
	}
	return nil, &EditError{edits[0].Path, ErrNoField}
}

func (s *avroSchema) editRecord(dst []byte, n avroNode, old []byte, path []string, edits []Edit) (_ []byte, err error) {
	for _, e := range edits {
		if !slices.ContainsFunc(n.Fields, func(f avro.SchemaField) bool { return f.Name == e.Path[len(path)] }) {
			return nil, &EditError{e.Path, ErrNoField}
		}
	}
	for i := range n.Fields {
		name, field := n.Fields[i].Name, s.node(&n.Fields[i].Type, n.namespace)
		var own []byte
		if old != nil {
			rest := s.skip(field, old)
			own, old = old[:len(old)-len(rest)], rest
		}
		dst, err = s.edit(dst, field, own, append(slices.Clip(path), name), editsBelow(edits, len(path), name))
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// editUnion stays in the value's own branch. In place of null it makes the other one, if there is only one.
func (s *avroSchema) editUnion(dst []byte, n avroNode, old []byte, path []string, edits []Edit) ([]byte, error) {
	index, size := binary.Varint(old)
	if old != nil && n.Branches[index].Type != "null" {
		return s.edit(append(dst, old[:size]...), s.node(&n.Branches[index], n.namespace), old[size:], path, edits)
	}
	others := notNull(n)
	if len(others) != 1 {
		return nil, &EditError{edits[0].Path, ErrMisfit}
	}
	return s.edit(binary.AppendVarint(dst, int64(others[0])), s.node(&n.Branches[others[0]], n.namespace), nil, path, edits)
}

func notNull(union avroNode) (branches []int) {
	for i := range union.Branches {
		if union.Branches[i].Type != "null" {
			branches = append(branches, i)
		}
	}
	return branches
}

// skip returns what follows a value. The library has decoded these bytes, so they fit the schema.
func (s *avroSchema) skip(n avroNode, data []byte) []byte {
	number, size := binary.Varint(data)
	switch n.Type {
	case "null":
		return data
	case "boolean":
		return data[1:]
	case "float":
		return data[4:]
	case "double":
		return data[8:]
	case "fixed":
		return data[n.Size:]
	case "int", "long", "enum":
		return data[size:]
	case "string", "bytes":
		return data[size:][number:]
	case "array", "map":
		return s.skipBlocks(n, data)
	case "union":
		return s.skip(s.node(&n.Branches[number], n.namespace), data[size:])
	}
	for i := range n.Fields {
		data = s.skip(s.node(&n.Fields[i].Type, n.namespace), data)
	}
	return data
}

func (s *avroSchema) skipBlocks(n avroNode, data []byte) []byte {
	for {
		count, size := binary.Varint(data)
		data = data[size:]
		if count == 0 {
			return data
		}
		if count < 0 { // the block's size in bytes follows
			_, size = binary.Varint(data)
			count, data = -count, data[size:]
		}
		for range count {
			item := n.Items
			if n.Type == "map" {
				length, size := binary.Varint(data)
				item, data = n.Values, data[size:][length:]
			}
			data = s.skip(s.node(item, n.namespace), data)
		}
	}
}

func (s *avroSchema) Adopt(earlier Schema, data []byte) (indexes, body []byte, err error) {
	if s.Later(earlier, nil) == nil {
		return nil, nil, ErrBody
	}
	resolved, err := avro.Resolve(earlier.(*avroSchema).Schema, s.Schema)
	if err != nil {
		return nil, nil, ErrBody
	}
	var value any
	if _, err := resolved.Decode(data, &value, avro.TaggedUnions()); err != nil {
		return nil, nil, ErrBody
	}
	body, err = s.Schema.Encode(value)
	if err != nil {
		return nil, nil, ErrBody
	}
	return nil, append([]byte{}, body...), nil
}
