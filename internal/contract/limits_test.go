package contract

import (
	"fmt"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	var chain strings.Builder
	for i := range 2 * maxProfiles {
		fmt.Fprintf(&chain, "  p%d: {profile: p%d}\n", i, i+1)
	}
	for name, test := range map[string][2]string{
		"nesting":      {"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "100 levels"},
		"deep nesting": {"a: " + strings.Repeat("[", 100_000), "exceeded max depth"},
		"cycle":        {"a: &a [*a]", "once its aliases are expanded"},
		"long aliases": {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]", "32 MiB"},
		"items":        {"a: [" + strings.Repeat("1,", maxValues) + "]", "2,000,000 lines and items"},
		"profiles":     {"version: 1\nprofiles:\n" + chain.String(), "more than 100 profiles"},
	} {
		if _, err := parseTexts(nil, test[0]); err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := Read("big", strings.NewReader(strings.Repeat(" ", maxFileBytes+1))); err == nil || !strings.Contains(err.Error(), "larger than 32 MiB") {
		t.Error(err)
	}
}

func TestAProfileCannotMultiplyUnknownKeysWithoutLimit(t *testing.T) {
	var text strings.Builder
	text.WriteString("version: 1\nprofiles:\n  p:\n    config:\n")
	for i := range 1000 {
		fmt.Fprintf(&text, "      key.%d: 1\n", i)
	}
	text.WriteString("topics:\n")
	for i := range 1000 {
		fmt.Fprintf(&text, "  t%d: {profile: p}\n", i)
	}
	if _, err := Parse([]File{{Name: "c.yaml", Data: []byte(text.String())}}); err == nil || !strings.Contains(err.Error(), "200,000 config keys") {
		t.Errorf("got %v", err)
	}
}
