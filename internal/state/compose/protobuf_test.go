package compose_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/topicguard/topicguard/internal/record/framing"
)

const protoStart = `syntax = "proto3"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
message Home { string city = 1; string zip = 2; } enum Tier { BASIC = 0; GOLD = 1; } message User { `

// user has the library make the second message of a schema from its text form.
func user(t *testing.T, schema, text string) *dynamicpb.Message {
	t.Helper()
	sources := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"s": schema})}
	files, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(sources)}).Compile(t.Context(), "s")
	must(t, err)
	m := dynamicpb.NewMessage(files[0].Messages().Get(1))
	must(t, prototext.Unmarshal([]byte(text), m))
	return m
}

// unknownField has the number 99, and secondMessage is the indexes of User.
var unknownField, secondMessage = []byte{0x98, 0x06, 0x07}, []byte{2, 2}

func protoBody(t *testing.T, schema, text string) []byte {
	t.Helper()
	body, err := proto.Marshal(user(t, schema, text))
	must(t, err)
	return body
}

func sameProto(t *testing.T, got []byte, want *dynamicpb.Message) {
	t.Helper()
	m := want.New().Interface()
	must(t, proto.Unmarshal(got, m))
	if !proto.Equal(m, want) {
		t.Errorf("got  %v\nwant %v", m, want)
	}
}

func TestProtobufValues(t *testing.T) {
	const schema = protoStart + `uint64 n = 1; Home home = 2; google.protobuf.Timestamp at = 3; google.protobuf.Int32Value age = 4; Tier tier = 5;
		repeated string tags = 6; map<int32, bytes> blobs = 7; optional bool on = 8; oneof contact { string mail = 9; string phone = 10; } }`
	const rest = ` home { city: "Oslo" zip: "1" } phone: "555"`
	fake := registryOf(t, "s-value", sr.TypeProtobuf, schema)
	head := framed(1, secondMessage)
	for _, c := range []struct{ fields, columns, old, row, want, refused string }{
		{columns: "n", old: "n: 1" + rest, row: "18446744073709551615", want: "n: 18446744073709551615" + rest},
		{columns: "n", old: "n: 1" + rest, row: "0", want: rest},
		{columns: "n", old: "n: 1", row: "-1", refused: "the row's n does not fit the type that the topic has there"},
		{columns: "n", old: "n: 1", row: "null", refused: "the topic cannot hold the row's n exactly"},
		{columns: "on age", old: "on: true", row: "null|0", want: "age {}"},
		{columns: "on:csv age:csv tier:csv", row: `"false"|"41"|"GOLD"`, want: "on: false age { value: 41 } tier: GOLD"},
		{columns: "at:time", row: `"1969-12-31T23:59:59.5Z"`, want: "at { seconds: -1 nanos: 500000000 }"},
		{columns: "tags:text blobs", old: `tags: "z"`, row: `["a","b"]|{"1":"AA=="}`, want: `tags: ["a", "b"] blobs { key: 1 value: "\0" }`},
		{fields: "fields: {/home/city: city}", columns: "city:text", old: rest, row: `"Rome"`, want: `home { city: "Rome" zip: "1" } phone: "555"`},
		{fields: "fields: {/home/city: city}", columns: "city:text", row: `"Rome"`, refused: "the source does not cover /home/zip"},
		{columns: "mail:text", old: rest, row: `"a@b"`, refused: "writing the row would lose phone"},
		{columns: "mail:text phone:text", old: `phone: "555"`, row: `"a@b"|null`, want: `mail: "a@b"`},
	} {
		composer := topic{state: "value: {format: protobuf}", source: c.fields, columns: "id " + c.columns, registry: fake}.composer(t)
		value, err := composer.Value(row("1|"+c.row), slices.Concat(head, unknownField, protoBody(t, schema, c.old)))
		got := outcome(t, value, err)
		if c.refused != "" || !bytes.HasPrefix(value, head) {
			if got != "refused: "+c.refused {
				t.Errorf("%+v: %q", c, got)
			}
			continue
		}
		want := user(t, schema, c.want)
		want.SetUnknown(unknownField)
		sameProto(t, value[len(head):], want)
	}
}

func TestNewProtobufValuesInAHeader(t *testing.T) {
	const first, latest = protoStart + "int64 id = 1; string name = 2; }", protoStart + "int64 id = 1; string name = 2; Tier tier = 3; }"
	fake := registryOf(t, "s-value", sr.TypeProtobuf, first, latest)
	sample := framing.Join(framed(1, secondMessage), protoBody(t, first, `id: 1 name: "Ann"`))
	topic := topic{state: "value: {format: protobuf}", columns: "id name:text tier:text", samples: values(sample), registry: fake}
	value, err := topic.composer(t).Value(row(`2|""|"GOLD"`), nil)
	must(t, err)
	header, body := framing.Split(value)
	if !bytes.Equal(header, framed(2, secondMessage)) {
		t.Errorf("the header is %q", header)
	}
	sameProto(t, body, user(t, latest, "id: 2 tier: GOLD"))

	topic.samples = values(append(sample, unknownField...))
	value, err = topic.composer(t).Value(row(`2|""|"GOLD"`), nil)
	if got := outcome(t, value, err); got != "refused: the source does not cover the fields that the schema does not know" {
		t.Errorf("where samples have unknown fields: %q", got)
	}
}
