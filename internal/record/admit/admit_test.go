package admit

import (
	"testing"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
)

func gateOf(t *testing.T, state string) *Gate {
	t.Helper()
	c, err := contract.Parse([]contract.File{{Name: "c.yaml", Data: []byte("version: 1\ntopics: {t: {state: {" + state + "}}}")}})
	if err != nil {
		t.Fatal(err)
	}
	return New(c.Topics[0].State, decode.Codecs{})
}

func causeOf(r *Refusal) string {
	if r == nil {
		return ""
	}
	return r.Cause
}

func TestKeys(t *testing.T) {
	for spec, causes := range map[string]map[string]string{
		"format: string":      {"a": "", "": "null-key", "\xff": "undecodable-key"},
		"pattern: '[a-z]+'":   {"abc": "", "abc1": "off-pattern"},
		"template: '{a}:{b}'": {"x:y": "", "x": "off-pattern", "x:y:z": "ambiguous-key", "x:": "null-key"},
		"format: int32":       {"\x00\x00\x00\x07": "", "7": "undecodable-key"},
		"format: avro":        {"\x00\x00\x00\x00\x01body": "", "body": "undecodable-key"},
		"format: json": {
			`{"id":1}`: "", `7`: "", `"a"`: "", `[null]`: "", `{"id":{"inner":null}}`: "", `{"id":null,"id":1}`: "",
			`null`: "null-key", `""`: "null-key", `{ }`: "null-key", `{"id":1,"tenant": null}`: "null-key", `{"id":1,"id":null}`: "null-key",
			`{"id":`: "undecodable-key",
		},
	} {
		gate := gateOf(t, "key: {"+spec+"}")
		for key, want := range causes {
			if got := causeOf(gate.Key([]byte(key))); got != want {
				t.Errorf("with %s, the key %q gives %q, want %q", spec, key, got, want)
			}
		}
	}
}

func TestValues(t *testing.T) {
	for format, causes := range map[string]map[string]string{
		"json":     {`{}`: "", `null`: "false-tombstone", ``: "false-tombstone", `{"schema":null,"payload":null}`: "false-tombstone", `{`: "undecodable-value"},
		"string":   {``: "", `null`: "false-tombstone"},
		"bytes":    {``: "", `null`: ""},
		"protobuf": {"\x00\x00\x00\x00\x01\x00": "", "body": "undecodable-value"},
	} {
		gate := gateOf(t, "value: {format: "+format+"}")
		if got := causeOf(gate.Value(nil)); got != "null-value" {
			t.Errorf("as %s, nil gives %q", format, got)
		}
		for value, want := range causes {
			if got := causeOf(gate.Value([]byte(value))); got != want {
				t.Errorf("as %s, %q gives %q, want %q", format, value, got, want)
			}
		}
	}
}

func TestBuildSpellsAKeyAsKafkasSerializersDo(t *testing.T) {
	for _, c := range []struct {
		spec       string
		parts      []string
		key, cause string
	}{
		{"template: 'u/{a}:{b}!'", []string{"x", "y"}, "u/x:y!", ""},
		{"template: '{a}:{b}'", []string{"x"}, "", "off-pattern"},
		{"template: '{a}:{b}'", []string{"x", ""}, "", "null-key"},
		{"template: '{a}:{b}'", []string{"x:y", "z"}, "x:y:z", "ambiguous-key"},
		{"format: int32", []string{"-2"}, "\xff\xff\xff\xfe", ""},
		{"format: int64", []string{"258"}, "\x00\x00\x00\x00\x00\x00\x01\x02", ""},
		{"format: int32", []string{"2147483648"}, "", "undecodable-key"},
		{"format: int32", []string{"7 "}, "", "undecodable-key"},
		{"format: bytes", []string{"base64://4="}, "\xff\xfe", ""},
	} {
		key, refusal := gateOf(t, "key: {"+c.spec+"}").Build(c.parts)
		if string(key) != c.key || causeOf(refusal) != c.cause {
			t.Errorf("with %s, %q gives %q and %q", c.spec, c.parts, key, causeOf(refusal))
		}
	}
}

func TestASoftDeleteMeetsTheContractsCondition(t *testing.T) {
	gate := gateOf(t, "value: {deleted_when: {status: GONE}}")
	if !gate.SoftDeletes([]byte(`{"status":"GONE"}`)) || gate.SoftDeletes([]byte(`{"status":"here"}`)) {
		t.Error("only GONE is a soft delete")
	}
}
