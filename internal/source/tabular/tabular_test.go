package tabular

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		names  string
		values []string
		want   string
	}{
		{"v id w", nil, "[1 0 2]"},
		{"v ID", []string{}, "[1]"},
		{"ID id V", []string{"v"}, "[1 2]"},
		{"id v v", nil, `the query has more than one column called "v"`},
		{"Id ID", nil, `the query has more than one column called "id"`},
		{"ids", nil, `the query has no column "id"; did you mean "ids"?`},
	} {
		s, err := Choose(source.Config{Key: []string{"id"}, Values: c.values}, strings.Fields(c.names), "the query", decode.Exact)
		got := fmt.Sprint(s.Places)
		if mistake.Is(err) {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.names, got, c.want)
		}
	}
}

func TestEncoders(t *testing.T) {
	for _, c := range []struct {
		encode    Encoder
		raw, want string
	}{
		{AppendString[[]byte], "a\"\\\n\xff", `"a\"\\\u000a` + "\xff\""},
		{AppendBase64, "\x00\xff", `"AP8="`},
		{AppendNumber, "000.50", "0.50"},
		{AppendNumber, "NaN", `"NaN"`},
		{AppendTimestamp, "2024-05-06 07:08:00.500+00", `"2024-05-06T07:08:00.5Z"`},
		{AppendTimestamp, "0001-01-01 00:00:00 BC", `"0001-01-01 00:00:00 BC"`},
	} {
		if got := c.encode(nil, []byte(c.raw)); string(got) != c.want {
			t.Errorf("%q gives %s, want %s", c.raw, got, c.want)
		}
	}
}
