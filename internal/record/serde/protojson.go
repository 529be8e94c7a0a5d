package serde

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// Protobuf's own JSON will not do for a comparison: it quotes 64-bit integers, and leaves fields out.

var messageMeanings = map[protoreflect.FullName]logical.Meaning{"confluent.type.Decimal": logical.Decimal, "google.protobuf.Timestamp": logical.Timestamp}

func (s *protoSchema) typeOf(m protoreflect.MessageDescriptor) *logical.Type {
	if t := s.types[m.FullName()]; t != nil {
		return t
	}
	t := &logical.Type{Meaning: messageMeanings[m.FullName()], Fields: map[string]*logical.Type{}}
	s.types[m.FullName()] = t
	empty := dynamicpb.NewMessage(m)
	for i := range m.Fields().Len() {
		f := m.Fields().Get(i)
		field := *s.typeOfOne(f)
		if f.IsMap() {
			field = logical.Type{Values: s.typeOfOne(f.MapValue())}
		} else if f.IsList() {
			field = logical.Type{Items: s.typeOfOne(f)}
		}
		field.Number, field.Default = int(f.Number()), encoded(nil, func(e *jx.Encoder) { writeField(e, empty, f) })
		t.Fields[string(f.Name())] = &field
	}
	return t
}

func (s *protoSchema) typeOfOne(f protoreflect.FieldDescriptor) *logical.Type {
	if f.Message() != nil {
		return s.typeOf(f.Message())
	}
	return &logical.Type{IsText: f.Kind() == protoreflect.StringKind}
}

func writeMessage(e *jx.Encoder, m protoreflect.Message) {
	if writeKnown(e, m) {
		return
	}
	e.ObjStart()
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		e.FieldStart(string(fields.Get(i).Name()))
		writeField(e, m, fields.Get(i))
	}
	if unknown := m.GetUnknown(); len(unknown) > 0 { // a reader with another schema sees them
		e.FieldStart("@unknown")
		e.Base64(unknown)
	}
	e.ObjEnd()
}

// writeKnown writes a message that stands for one value, if it is one.
func writeKnown(e *jx.Encoder, m protoreflect.Message) bool {
	fields := m.Descriptor().Fields()
	number := func(n protoreflect.FieldNumber) int {
		if f := fields.ByNumber(n); f != nil && !f.IsList() && (f.Kind() == protoreflect.Int32Kind || f.Kind() == protoreflect.Int64Kind) {
			return int(m.Get(f).Int())
		}
		return 0
	}
	switch name := string(m.Descriptor().FullName()); {
	case name == "google.protobuf.Timestamp":
		e.Str(time.Unix(int64(number(1)), int64(number(2))).UTC().Format(time.RFC3339Nano))
	case name == "google.type.Date":
		e.Str(fmt.Sprintf("%04d-%02d-%02d", number(1), number(2), number(3)))
	case name == "google.type.TimeOfDay":
		e.Str(logical.ClockText(time.Duration(3600*number(1)+60*number(2)+number(3))*time.Second + time.Duration(number(4))))
	case name == "google.protobuf.Struct", name == "google.protobuf.Value", name == "google.protobuf.ListValue", name == "google.protobuf.Duration":
		text, err := protojson.Marshal(m.Interface())
		if err != nil {
			return false
		}
		e.Raw(text)
	case fields.Len() == 1 && (name == "google.type.Decimal" || strings.HasPrefix(name, "google.protobuf.") && strings.HasSuffix(name, "Value")):
		writeField(e, m, fields.Get(0))
	default:
		return false
	}
	return true
}

// writeField writes null for a field that can be unset and is. Any other has its zero.
func writeField(e *jx.Encoder, m protoreflect.Message, f protoreflect.FieldDescriptor) {
	switch value := m.Get(f); {
	case f.IsMap():
		entries := map[string]protoreflect.Value{}
		value.Map().Range(func(k protoreflect.MapKey, v protoreflect.Value) bool { entries[k.String()] = v; return true })
		e.ObjStart()
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			e.FieldStart(key)
			writeOne(e, f.MapValue(), entries[key])
		}
		e.ObjEnd()
	case f.IsList():
		e.ArrStart()
		for i := range value.List().Len() {
			writeOne(e, f, value.List().Get(i))
		}
		e.ArrEnd()
	case f.HasPresence() && !m.Has(f) && !f.HasDefault():
		e.Null()
	default:
		writeOne(e, f, value)
	}
}

func writeOne(e *jx.Encoder, f protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch v := value.Interface().(type) {
	case protoreflect.Message:
		writeMessage(e, v)
	case protoreflect.EnumNumber:
		if known := f.Enum().Values().ByNumber(v); known != nil {
			e.Str(string(known.Name()))
		} else {
			e.Int32(int32(v))
		}
	case string:
		e.Str(v)
	case []byte:
		e.Str(base64.StdEncoding.EncodeToString(v))
	case float32:
		writeFloat(e, float64(v), 32)
	case float64:
		writeFloat(e, v, 64)
	default: // a boolean or an integer
		e.RawStr(value.String())
	}
}
