package serde

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/go-faster/jx"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/topicguard/topicguard/internal/model/logical"
)

type protoSchema struct {
	file  protoreflect.FileDescriptor
	types map[protoreflect.FullName]*logical.Type
	names map[*logical.Type]protoreflect.FullName
}

// Protobuf compiles the last of the texts, which may import the others. Each is
// source, or a descriptor in base64, as the clients of some languages register it.
func Protobuf(texts []Text) (Schema, error) {
	texts = slices.Clone(texts)
	texts[len(texts)-1].Name = "schema"
	find := func(name string) (protocompile.SearchResult, error) {
		source, ok := builtIn[name]
		if i := slices.IndexFunc(texts, func(t Text) bool { return t.Name == name }); i >= 0 {
			source = texts[i].Schema
		} else if !ok {
			return protocompile.SearchResult{}, fmt.Errorf("the import %s is not among its references", name)
		}
		file := new(descriptorpb.FileDescriptorProto)
		if raw, err := base64.StdEncoding.DecodeString(source); err == nil && proto.Unmarshal(raw, file) == nil {
			file.Name = &name
			return protocompile.SearchResult{Proto: file}, nil
		}
		return protocompile.SearchResult{Source: strings.NewReader(source)}, nil
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(find))}
	files, err := compiler.Compile(context.Background(), "schema")
	if err != nil {
		return nil, err
	}
	s := &protoSchema{file: files[0], types: map[protoreflect.FullName]*logical.Type{}, names: map[*logical.Type]protoreflect.FullName{}}
	eachMessage(s.file.Messages(), nil, func(m protoreflect.MessageDescriptor, _ []int) { s.names[s.typeOf(m)] = m.FullName() })
	return s, nil
}

func eachMessage(all protoreflect.MessageDescriptors, path []int, fn func(protoreflect.MessageDescriptor, []int)) {
	for i := range all.Len() {
		here := append(slices.Clone(path), i)
		fn(all.Get(i), here)
		eachMessage(all.Get(i).Messages(), here, fn)
	}
}

// message reads a count and so many indexes, all zigzag. A count of 0 stands for the first message.
func (s *protoSchema) message(data []byte) (m protoreflect.MessageDescriptor, body []byte) {
	count, n := binary.Varint(data)
	within := s.file.Messages()
	if n <= 0 || within.Len() == 0 {
		return nil, nil
	} else if count == 0 {
		return within.Get(0), data[n:]
	}
	for range count {
		var index int64
		data = data[n:]
		if index, n = binary.Varint(data); n <= 0 || index < 0 || index >= int64(within.Len()) || within.Get(int(index)).IsMapEntry() {
			return nil, nil
		}
		m = within.Get(int(index))
		within = m.Messages()
	}
	return m, data[n:]
}

func (s *protoSchema) Decode(dst, data []byte) ([]byte, *logical.Type, error) {
	descriptor, body := s.message(data)
	if descriptor == nil {
		return dst, nil, ErrBody
	}
	m := dynamicpb.NewMessage(descriptor)
	if (proto.UnmarshalOptions{RecursionLimit: maxDepth}).Unmarshal(body, m) != nil {
		return dst, nil, ErrBody
	}
	return encoded(dst, func(e *jx.Encoder) { writeMessage(e, m) }), s.types[descriptor.FullName()], nil
}

func (s *protoSchema) Encode(text []byte, message string) (indexes, body []byte, err error) {
	var m *dynamicpb.Message
	eachMessage(s.file.Messages(), nil, func(d protoreflect.MessageDescriptor, path []int) {
		if m == nil && (message == "" || message == string(d.FullName()) || message == string(d.Name())) {
			m, indexes = dynamicpb.NewMessage(d), appendIndexes(path)
		}
	})
	if m == nil {
		return nil, nil, fmt.Errorf("the schema has no message %q", message)
	}
	if err := protojson.Unmarshal(text, m); err != nil {
		return nil, nil, err
	}
	body, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{}, m)
	return indexes, body, err
}

func appendIndexes(path []int) []byte {
	if len(path) == 1 && path[0] == 0 {
		return []byte{0}
	}
	out := binary.AppendVarint(nil, int64(len(path)))
	for _, index := range path {
		out = binary.AppendVarint(out, int64(index))
	}
	return out
}

func (s *protoSchema) Later(earlier Schema, t *logical.Type) *logical.Type {
	if e, ok := earlier.(*protoSchema); ok {
		return s.types[e.names[t]]
	}
	return nil
}
