package serde

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// setField undoes writeField. Null unsets the field.
func setField(m protoreflect.Message, f protoreflect.FieldDescriptor, json []byte, depth int) bool {
	m.Clear(f)
	switch {
	case jx.DecodeBytes(json).Next() == jx.Null:
		return true
	case f.IsMap():
		return fillMap(m.Mutable(f).Map(), f, json, depth)
	case f.IsList():
		return fillList(m.Mutable(f).List(), f, json, depth)
	}
	value, ok := protoValue(f, m.NewField(f), json, depth)
	if ok {
		m.Set(f, value)
	}
	return ok
}

func fillMap(entries protoreflect.Map, f protoreflect.FieldDescriptor, json []byte, depth int) bool {
	fields, _, ok := objectFields(json)
	for name, field := range fields {
		key, isKey := protoScalar(f.MapKey(), name)
		value, isValue := protoValue(f.MapValue(), entries.NewValue(), field, depth)
		if !isKey || !isValue {
			return false
		}
		entries.Set(key.MapKey(), value)
	}
	return ok
}

func fillList(list protoreflect.List, f protoreflect.FieldDescriptor, json []byte, depth int) bool {
	items, ok := arrayItems(json)
	for _, item := range items {
		value, isValue := protoValue(f, list.NewElement(), item, depth)
		if !isValue {
			return false
		}
		list.Append(value)
	}
	return ok
}

func protoValue(f protoreflect.FieldDescriptor, empty protoreflect.Value, json []byte, depth int) (protoreflect.Value, bool) {
	if f.Message() != nil {
		return empty, fillMessage(empty.Message(), json, depth+1)
	}
	text, ok := scalar(json)
	if !ok {
		return empty, false
	}
	return protoScalar(f, text)
}

// fillMessage undoes writeMessage.
func fillMessage(m protoreflect.Message, json []byte, depth int) bool {
	fields := m.Descriptor().Fields()
	text, _ := scalar(json)
	switch name := string(m.Descriptor().FullName()); {
	case depth > maxDepth:
		return false
	case name == "google.protobuf.Timestamp":
		at, ok := logical.Instant(text)
		return ok && fillMessageFields(m, fmt.Appendf(nil, `{"seconds":%d,"nanos":%d}`, at.Unix(), at.Nanosecond()), depth)
	case name == "google.type.Date":
		day, err := time.Parse(time.DateOnly, text)
		return err == nil && fillMessageFields(m, fmt.Appendf(nil, `{"year":%d,"month":%d,"day":%d}`, day.Year(), day.Month(), day.Day()), depth)
	case name == "google.type.TimeOfDay":
		at, err := time.Parse(time.TimeOnly, text)
		parts := fmt.Appendf(nil, `{"hours":%d,"minutes":%d,"seconds":%d,"nanos":%d}`, at.Hour(), at.Minute(), at.Second(), at.Nanosecond())
		return err == nil && fillMessageFields(m, parts, depth)
	case name == "google.protobuf.Struct", name == "google.protobuf.Value", name == "google.protobuf.ListValue", name == "google.protobuf.Duration":
		return protojson.Unmarshal(json, m.Interface()) == nil
	case fields.Len() == 1 && (name == "google.type.Decimal" || strings.HasPrefix(name, "google.protobuf.") && strings.HasSuffix(name, "Value")):
		return setField(m, fields.Get(0), json, depth)
	}
	return fillMessageFields(m, json, depth)
}

func fillMessageFields(m protoreflect.Message, json []byte, depth int) bool {
	fields, names, ok := objectFields(json)
	for i := 0; ok && i < len(names); i++ {
		f := m.Descriptor().Fields().ByName(protoreflect.Name(names[i]))
		ok = f != nil && setField(m, f, fields[names[i]], depth)
	}
	return ok
}

func protoScalar(f protoreflect.FieldDescriptor, text string) (protoreflect.Value, bool) {
	switch f.Kind() {
	case protoreflect.BoolKind:
		value, ok := boolean(text)
		return protoreflect.ValueOfBool(value), ok
	case protoreflect.StringKind:
		return protoreflect.ValueOfString(text), utf8.ValidString(text)
	case protoreflect.BytesKind:
		raw, err := base64.StdEncoding.DecodeString(text)
		return protoreflect.ValueOfBytes(raw), err == nil
	case protoreflect.FloatKind:
		value, ok := floatNumber(text, 32)
		return protoreflect.ValueOfFloat32(float32(value)), ok
	case protoreflect.DoubleKind:
		value, ok := floatNumber(text, 64)
		return protoreflect.ValueOfFloat64(value), ok
	case protoreflect.EnumKind:
		if known := f.Enum().Values().ByName(protoreflect.Name(text)); known != nil {
			return protoreflect.ValueOfEnum(known.Number()), true
		}
		number, err := strconv.ParseInt(text, 10, 32)
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(number)), err == nil
	}
	return protoInteger(f.Kind(), text)
}

func protoInteger(kind protoreflect.Kind, text string) (protoreflect.Value, bool) {
	switch kind {
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		if n, ok := wholeNumber(text, 32, true); ok {
			return protoreflect.ValueOfInt32(int32(n.Int64())), true
		}
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		if n, ok := wholeNumber(text, 64, true); ok {
			return protoreflect.ValueOfInt64(n.Int64()), true
		}
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		if n, ok := wholeNumber(text, 32, false); ok {
			return protoreflect.ValueOfUint32(uint32(n.Uint64())), true
		}
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		if n, ok := wholeNumber(text, 64, false); ok {
			return protoreflect.ValueOfUint64(n.Uint64()), true
		}
	}
	return protoreflect.Value{}, false
}
