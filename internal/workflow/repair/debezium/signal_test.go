package debezium

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compose"
)

var spec = contract.Signal{Topic: "signals", Prefix: "shop", Table: "public.a$b"}

func rows(all ...string) (rows [][][]byte) {
	for _, row := range all {
		rows = append(rows, bytes.Split([]byte(row), []byte("|")))
	}
	return rows
}

func TestSignal(t *testing.T) {
	key, value, err := Signal(spec, "mysql", []decode.Column{{Name: "id"}}, rows("1", "2"))
	const want = `{"type":"execute-snapshot","data":{"type":"incremental","data-collections":["public\\.a\\$b"],` +
		`"additional-conditions":[{"data-collection":"public\\.a\\$b","filter":"(` + "`id`" + ` IN (1, 2))"}]}}`
	if err != nil || string(key) != "shop" || string(value) != want {
		t.Errorf("%s: %s, %v", key, value, err)
	}
}

func TestACompositeFilterStaysInItsParentheses(t *testing.T) {
	_, value, err := Signal(spec, "postgres", []decode.Column{{Name: `a"`}, {Name: "b", Kind: decode.Text}}, rows(`1|"x"`, `2|"'?"`))
	var s signal
	if err := errors.Join(err, json.Unmarshal(value, &s)); err != nil {
		t.Fatal(err)
	}
	const want = `(("a""" = '1' AND "b" = 'x') OR ("a""" = '2' AND "b" = E'\u0027\u003F'))`
	if got := s.Data.Conditions[0].Filter; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestKeysThatCannotBeWritten(t *testing.T) {
	for _, c := range []struct {
		kind   string
		column decode.Column
		cell   string
	}{
		{"postgres", decode.Column{Name: "id"}, "null"},
		{"postgres", decode.Column{Name: "id"}, "[1]"},
		{"postgres", decode.Column{Name: "id"}, `"a JSON column"`},
		{"postgres", decode.Column{Name: "id?"}, "1"},
		{"postgres", decode.Column{Name: "id", Kind: decode.Text}, `"\u0000"`},
		{"postgres", decode.Column{Name: "id", Kind: decode.Text}, "\"\xff\""},
		{"postgres", decode.Column{Name: "id", Kind: decode.Text}, `"` + strings.Repeat("x", maxBytes) + `"`},
		{"postgres", decode.Column{Name: "id", Kind: decode.Bytes}, `"'"`},
		{"mysql", decode.Column{Name: "id"}, "1 OR 1"},
		{"mysql", decode.Column{Name: "id", Kind: decode.Decimal}, `"1 OR 1"`},
		{"mysql", decode.Column{Name: "id", Kind: decode.Text}, "0"}, // it would match every word
		{"mysql", decode.Column{Name: "id", Kind: decode.Float32}, "0.1"},
		{"mysql", decode.Column{Name: "id", Kind: decode.Time}, `"0000-00-00T00:00:00Z"`},
	} {
		_, value, err := Signal(spec, c.kind, []decode.Column{c.column}, rows(c.cell))
		if _, ok := errors.AsType[compose.Unknown](err); !ok || value != nil {
			t.Errorf("%s %.20s: %.200s, %v", c.kind, c.cell, value, err)
		}
	}
}

func TestNoSignalWithoutKeysOrForAnotherSource(t *testing.T) {
	id := []decode.Column{{Name: "id"}}
	if _, value, err := Signal(spec, "postgres", id, nil); err == nil {
		t.Errorf("no rows gave %s", value)
	}
	if _, _, err := Signal(spec, "sqlite", id, rows("1")); !mistake.Is(err) {
		t.Errorf("SQLite gave %v", err)
	}
}
