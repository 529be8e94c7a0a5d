package serde

import (
	"encoding/json"
	"runtime"
	"testing"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/model/logical"
)

const (
	avroTree = `{"type":"record","name":"Node","namespace":"t","fields":[
{"name":"day","type":{"type":"int","logicalType":"date"}},{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
{"name":"id","type":"long"},{"name":"gaps","type":{"type":"array","items":"null"}},{"name":"next","type":["null","Node"],"default":null}]}`
	protoTree = `syntax = "proto3"; import "confluent/meta.proto"; import "google/type/timeofday.proto"; import "google/protobuf/struct.proto";
message Other {} message Node { uint64 id = 1 [(confluent.field_meta) = {params: [{key: "a", value: "b"}]}];
optional double ratio = 2; google.type.TimeOfDay at = 3; google.protobuf.Struct more = 4; Node next = 5; }`
)

func compiled(t testing.TB, compile func([]Text) (Schema, error), text string) Schema {
	s, err := compile([]Text{{Schema: text}})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func read(s Schema, data []byte) (string, error) {
	text, t, err := s.Decode(nil, data)
	if err == nil {
		text, err = logical.Render(nil, jx.DecodeBytes(text), t, nil)
	}
	return string(text), err
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	avro, proto := compiled(t, Avro, avroTree), compiled(t, Protobuf, protoTree)
	for _, c := range []struct {
		schema   Schema
		in, want string
	}{
		{avro, `{"id":"9007199254740993","next":{"day":"2020-07-17","price":-1.5}}`,
			`{"day":"1970-01-01","gaps":[],"id":9007199254740993,"next":{"day":"2020-07-17","gaps":[],"id":0,"next":null,"price":-1.5},"price":0}`},
		{proto, `{"id":18446744073709551615,"ratio":"NaN","at":{"hours":7,"nanos":500000000},"next":{"more":{"a":true}}}`,
			`{"id":18446744073709551615,"ratio":"NaN","at":"07:00:00.5","more":null,"next":{"id":0,"ratio":null,"at":null,"more":{"a":true},"next":null}}`},
		{avro, `{"slip":1}`, ""}, {proto, `{"slip":1}`, ""}, {avro, `{"id":1.5}`, ""}, {avro, `{"price":0.001}`, ""},
	} {
		indexes, body, err := c.schema.Encode([]byte(c.in), "Node")
		if err != nil {
			if c.want != "" {
				t.Errorf("%s: %v", c.in, err)
			}
		} else if got, err := read(c.schema, append(indexes, body...)); got != c.want || err != nil {
			t.Errorf("%s came back as %s, %v", c.in, got, err)
		}
	}
}

func TestAFewBytesCannotClaimAHugeArray(t *testing.T) {
	s := compiled(t, Avro, avroTree)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := read(s, []byte{0, 2, 0, 0, 0xfe, 0xff, 0xff, 0xff, 0x0f, 0, 0})
	if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > 64<<20 {
		t.Errorf("%v, after %d bytes", err, after.TotalAlloc-before.TotalAlloc)
	}
}

func FuzzBodies(f *testing.F) {
	f.Add([]byte{2, 2, 1, 2, 0, 2, 0, 2, 0, 0, 0, 0})
	f.Add([]byte{2, 2, 8, 1, 42, 2, 8, 2})
	schemas := []Schema{compiled(f, Avro, avroTree), compiled(f, Protobuf, protoTree)}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, s := range schemas {
			if text, err := read(s, data); err == nil && !json.Valid([]byte(text)) {
				t.Errorf("%x became %s", data, text)
			}
		}
	})
}

func FuzzSchemas(f *testing.F) {
	for _, seed := range []string{avroTree, protoTree, `{"properties":{"a":{"$ref":"#"},"b":{"oneOf":[{"type":"null"},{"$ref":"#/definitions/b"}]}},"definitions":{"b":{"$ref":"#/definitions/b"}}}`} {
		f.Add(seed, `{"a":{}}`)
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		for _, compile := range []func([]Text) (Schema, error){Avro, Protobuf} {
			if s, err := compile([]Text{{Schema: text}}); err == nil {
				if indexes, body, err := s.Encode([]byte(value), ""); err == nil {
					if _, _, err := s.Decode(nil, append(indexes, body...)); err != nil {
						t.Errorf("what was written for %s does not read: %v", value, err)
					}
				}
			}
		}
		if s, err := JSONSchema([]Text{{Schema: text}}); err == nil && json.Valid([]byte(value)) {
			if got, err := read(s, []byte(value)); err == nil && !json.Valid([]byte(got)) {
				t.Errorf("%s became %s", value, got)
			}
		}
	})
}
