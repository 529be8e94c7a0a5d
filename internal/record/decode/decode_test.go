package decode

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/framing"
)

func values(t testing.TB, spec contract.Value, fields ...Field) *Values {
	if spec.Format == "" {
		spec.Format = contract.JSON
	}
	v, err := NewValues(spec, fields, contract.Stated[string]{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestJSONIsComparedByMeaning(t *testing.T) {
	// Within a line all are equal. Between lines none is.
	classes := [][]string{
		{`{"a":1,"b":[true]}`, ` { "b" : [ true ] , "\u0061" : 1.0 } `, `{"a":10e-1,"b":[true],"at":5}`},
		{`{"a":[true],"b":1}`}, {`{"a":null}`}, {`{}`, `{"at":1}`}, {`{"a":""}`}, {`{"a":{}}`, `{"a":{"at":2}}`}, {`{"a":[]}`}, {`{"b":{"at":2}}`}, {`{"b":{}}`},
		{`9007199254740992`, `9.007199254740992e15`}, {`9007199254740993`}, {`0`, `-0.0`, `0e9`}, {`"0"`}, {`false`}, {`"false"`},
		{`1e400`, `10e399`}, {`0.001`, `1E-3`}, {`-0.001`, `-1e-3`}, {`-5`, `-5.0`}, {`1.5`, `1.50`}, {`[1,2]`}, {`[2,1]`}, {`[[1],2]`}, {`[1,[2]]`}, {`"é😀"`, `"\u00e9\ud83d\ude00"`},
		{`{"x":1,"y":2}`}, {`{"x":2,"y":1}`}, {`"{}"`},
		{`"😀\ud83d"`, `"\ud83d\ude00\uD83D"`}, {`"😀\ud83e"`}, {`"😀\ufffd"`, `"😀�"`}, {`"\ud83d\ufffd"`}, {`"\ufffd\ud83d"`}, {`"\\ud83d\ufffd"`}, {`"\udc00\udc01"`}, {`"\udc00\udc02"`},
	}
	v, seen := values(t, contract.Value{Ignore: []string{"at", "/a/at"}}), map[uint64]int{}
	for i, class := range classes {
		for _, text := range class {
			got := v.Record([]byte(text))
			if other, ok := seen[got.Digest]; got.State != Live || ok && other != i || !ok && text != class[0] {
				t.Errorf("%s: %+v, as %v", text, got, classes[other])
			}
			seen[got.Digest] = i
		}
	}
}

func TestNoScalarEqualsItsNeighbourOfAnotherType(t *testing.T) {
	v, seen := values(t, contract.Value{}), map[uint64]string{}
	add := func(text string) {
		digest := v.Record([]byte("[" + text + "]")).Digest
		if other, ok := seen[digest]; ok && other != text {
			t.Fatalf("%s equals %s", text, other)
		}
		seen[digest] = text
	}
	// XXH3 has its own way with each class of lengths. Each text is tried with every change to two of its digits.
	for _, length := range []int{2, 3, 4, 5, 8, 9, 15, 16, 17, 32} {
		for i := range length {
			for j := range i {
				for digits := range 81 {
					text := []byte(strings.Repeat("1", length))
					text[i], text[j] = '1'+byte(digits/9), '1'+byte(digits%9)
					add(string(text))
					add(`"` + string(text) + `"`)
				}
			}
		}
	}
}

func TestWhatAValueMeans(t *testing.T) {
	for _, c := range []struct {
		format contract.Format
		raw    string
		want   State
	}{
		{contract.JSON, " null\n", FalseTombstone}, {contract.JSON, "", FalseTombstone}, {contract.JSON, `{"payload": null}`, FalseTombstone},
		{contract.JSON, `{"payload":null,"id":1}`, Live}, {contract.JSON, `{"schema":null,"payload":{}}`, Live},
		{contract.JSON, `{} {}`, Undecodable}, {contract.JSON, "\"\xff\"", Undecodable}, {contract.JSON, strings.Repeat("[", 600) + strings.Repeat("]", 600), Undecodable},
		{contract.String, "", Live}, {contract.String, "null", FalseTombstone}, {contract.String, "\xff", Undecodable},
		{contract.Int32, "", FalseTombstone}, {contract.Int32, "abcd", Live}, {contract.Int64, "abcd", Undecodable},
		{contract.Bytes, "", Live}, {contract.Bytes, "\xff", Live},
	} {
		if got := values(t, contract.Value{Format: c.format}).Record([]byte(c.raw)).State; got != c.want {
			t.Errorf("%s %.40q is %d, want %d", c.format, c.raw, got, c.want)
		}
	}
}

func TestACellEqualsAFieldByItsKind(t *testing.T) {
	for _, c := range []struct {
		kind        Kind
		field, cell string
		want        bool
	}{
		{Exact, `1`, `"1"`, false}, {Exact, `true`, `1`, false}, {Flag, `true`, `1`, true}, {Flag, `true`, `2`, false},
		{Text, `{"a":1}`, `"{ \"a\": 1 }"`, true}, {Text, `1`, `"1"`, false}, {Text, `null`, `"null"`, false},
		{Decimal, `"1.50"`, `1.5`, true}, {Decimal, `0.1`, `0.10000000000000001`, false},
		{Float32, `3.140000104904175`, `3.14`, true}, {Float64, `3.140000104904175`, `3.14`, false},
		{Time, `"2026-01-02T12:00:00.50+09:00"`, `"2026-01-02T03:00:00.5Z"`, true}, {Time, `"2026-01-02 03:00:01"`, `"2026-01-02T03:00:00Z"`, false},
		{UUID, `"ABC"`, `"abc"`, true}, {Text, `"ABC"`, `"abc"`, false},
		{Untyped, `1.5`, `"+01.50"`, true}, {Untyped, `"1.5"`, `"1.50"`, false}, {Untyped, `true`, `"TRUE"`, true}, {Untyped, `"true"`, `"TRUE"`, false},
		{Untyped, `1.5`, `"1,5"`, false}, {Untyped, `0`, `""`, false}, {Untyped, `null`, `""`, false},
	} {
		v := values(t, contract.Value{}, Field{Name: "/x/1", Kind: c.kind})
		record, row := []byte(`{"other":1,"x":[0,`+c.field+`]}`), [][]byte{[]byte(c.cell)}
		sameDigest := v.Record(record).Digest == v.Row(row).Digest
		if got := v.Compare(record, row).Fields == nil; got != c.want || sameDigest && !c.want || !sameDigest && c.want && c.kind != Untyped {
			t.Errorf("kind %d: %s and %s: equal %v, same digest %v", c.kind, c.field, c.cell, got, sameDigest)
		}
	}
}

func TestOfTwoFieldsWithOneNameTheLastIsCompared(t *testing.T) {
	nested, cell := Field{Name: "/n/c"}, Field{Name: "n", Kind: Untyped, AnyCase: true}
	for field, cases := range map[*Field]map[string]bool{
		&nested: {`{"n":{"c":2,"c":1}}`: true, `{"n":{"c":1,"c":2}}`: false, `{"n":{},"n":{"c":1}}`: true, `{"n":{"c":1},"n":{}}`: false, `{"n":{"c":1},"n":null}`: false},
		// A name in another case counts only where the exact one is absent.
		&cell: {`{"n":2,"n":1}`: true, `{"n":1,"n":2}`: false, `{"N":1,"N":2}`: false, `{"N":2,"N":1}`: true, `{"n":"2","N":"1"}`: false, `{"n":"1","N":"2"}`: true, `{"N":"1","n":"2"}`: false},
	} {
		v, row := values(t, contract.Value{}, *field), [][]byte{[]byte("1")}
		for record, want := range cases {
			byDigest, byField := v.Record([]byte(record)).Digest == v.Row(row).Digest, v.Compare([]byte(record), row).Fields == nil
			if byDigest != want || byField != want {
				t.Errorf("%s equals its row by digest: %v, and by field: %v", record, byDigest, byField)
			}
		}
	}
	v := values(t, contract.Value{Version: "n", DeletedWhen: []contract.Pair{{Field: "s", To: "gone"}}})
	if got := v.Record([]byte(`{"n":3,"s":"gone","n":1,"s":"on"}`)); got.State != Live || got.Version != 1 {
		t.Errorf("got %+v", got)
	}
	if got := values(t, contract.Value{Envelope: "debezium-flat"}).Record([]byte(`{"__deleted":true,"__deleted":false}`)); got.State != Live {
		t.Errorf("got %+v", got)
	}
}

func TestHalfSurrogatesKeepKeysApart(t *testing.T) {
	k := NewKeys(contract.Key{Format: contract.JSON}, []contract.Pair{{Field: "k", To: "k"}}, nil)
	for text, want := range map[string]string{
		`"a\ud83d"`: `"a\ud83d"`, `"\u0061\uD83E"`: `"a\ud83e"`, `"a\ufffd"`: `"a�"`, `"\ud83d\ude00\n\ud83d"`: `"😀\n\ud83d"`,
	} {
		want = `{"k":` + want + "}"
		if got, ok := k.Record([]byte(`{"k": ` + text + "}")); !ok || string(got) != want {
			t.Errorf("the key %s is %s", text, got)
		}
		if got, err := k.Row([][]byte{[]byte(text)}); err != nil || string(got) != want {
			t.Errorf("the cell %s is %s", text, got)
		}
	}
}

func TestLooseSpellings(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"Ann@example.com ", "ann@example.com", true}, {"acme:007", "acme|7.0", true}, {`"42"`, "42", true},
		{"{354AFE16-939A-4EA8-8E17-8BB0840B6886}", "354afe16939a4ea88e178bb0840b6886", true},
		{"1:23", "12:3", false}, {"10", "1", false}, {"1.5", "15", false},
	} {
		if got := Loose([]byte(c.a)) == Loose([]byte(c.b)); got != c.want {
			t.Errorf("%q and %q: %v", c.a, c.b, got)
		}
	}
}

// The standard library is the judge of what is JSON, and math/big of what a number is.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\n"}]}`, `{} -`, `{} t`, `{"a":1,}`, `["a long string with \" and \u00e9 in it", -0, -0.5]`, `[1 2]`, `-1.50e+2`, `01`, `{"a":{"b":1} "c":2}`, "1\x00", "\x00\x00\x00\x00\x071"} {
		f.Add([]byte(seed))
	}
	whole := values(f, contract.Value{Version: "a", Ignore: []string{"c"}})
	some := values(f, contract.Value{}, Field{Name: "a", Kind: Text}, Field{Name: "/a/1/b"})
	keys := NewKeys(contract.Key{Format: contract.JSON}, nil, nil)
	f.Fuzz(func(t *testing.T, raw []byte) {
		if len(raw) > maxDepth {
			return
		}
		_, body, _ := framing.Cut(raw) // JSON may come in a registry's frame
		valid := json.Valid(body) && utf8.Valid(body)
		for _, v := range []*Values{whole, some} {
			if state := v.Record(raw).State; state != FalseTombstone && state != Tombstone && (state == Live) != valid {
				t.Errorf("%q: state %d", raw, state)
			}
		}
		// Go's own spelling of the same JSON must have the same digest.
		var tree any
		d := json.NewDecoder(strings.NewReader(string(body)))
		if d.UseNumber(); valid && d.Decode(&tree) == nil && !strings.Contains(strings.ToLower(string(raw)), `\ud`) && strings.Count(string(raw), ":") < 2 {
			again, _ := json.MarshalIndent(tree, "", " ")
			if a, b := whole.Record(raw), whole.Record(again); a != b {
				t.Errorf("%q: %+v, and %q: %+v", raw, a, again, b)
			}
		}
		if _, ok := keys.Record(raw); ok != valid {
			t.Errorf("%q as a key: %v", raw, ok)
		}
		if text, ok := appendNumber(nil, raw); ok && !strings.ContainsAny(string(raw), "eE") {
			a, _ := new(big.Rat).SetString(string(raw))
			b, _ := new(big.Rat).SetString(string(text))
			if a.Cmp(b) != 0 {
				t.Errorf("%q became %q", raw, text)
			}
		}
	})
}

// A decoder remembers the last value's field names, which must never change what it makes of the next.
func FuzzAValueAfterAnother(f *testing.F) {
	for _, next := range []string{`{"x":1{"b":2}}`, `{"a":{"b":2},"c":3}`, `{"c":{"b":1},"a":1}`, `{"a":{,"c":1}`, `{"a":"{\"b\":1}","c":[{"b":1}]}`, `{"a":{"b"`} {
		f.Add([]byte(`{"a":{"b":1},"c":2}`), []byte(next))
	}
	f.Fuzz(func(t *testing.T, first, next []byte) {
		for _, fields := range [][]Field{nil, {{Name: "a", Kind: Text}, {Name: "/c/b"}}} {
			fresh := values(t, contract.Value{Ignore: []string{"/a/b"}}, fields...)
			used := fresh.Clone()
			used.Record(first)
			if got, want := used.Record(next), fresh.Record(next); got != want {
				t.Errorf("%q is %+v after %q, and else %+v", next, got, first, want)
			}
		}
	})
}

func BenchmarkDigest(b *testing.B) {
	raw := fmt.Appendf(nil, `{"id":1234567,"version":7654321,"email":"user1234567@example.com","language":"en","active":true,"score":567.25,`+
		`"notify":{"channels":["sms","push"],"quiet":false},"updatedAt":"2026-10-24T09:01:00.123Z","plan":"basic"}`)
	v := values(b, contract.Value{})
	for b.Loop() {
		v.Record(raw)
	}
}
