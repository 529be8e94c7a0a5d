package phrase

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestPrintableDisarmsLogsAndLeavesNamesAlone(t *testing.T) {
	for text, want := range map[string]string{
		"::error::x":                `\x3a:error::x`,
		"a\u00a0::stop-commands::":  "a\u00a0" + `\x3a:stop-commands::`,
		"a##[error]":                `a#\x23[error]`,
		"###vso[task.complete]":     `##\x23vso[task.complete]`,
		"\u202eab\u009b\xff":        `\u202eab\u009b\ufffd`,
		"[::1]:9092 id::text 주문 ##": "[::1]:9092 id::text 주문 ##",
	} {
		if got := Printable(text); got != want || Printable(got) != got {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestPrintableJSONChangesNoValue(t *testing.T) {
	const value = "주문\x7f\u009b\u202e\U000e0041\\##[error]"
	var out strings.Builder
	if err := json.NewEncoder(PrintableJSON(&out)).Encode(value); err != nil {
		t.Fatal(err)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != value {
		t.Errorf("%q, %v", back, err)
	}
	if want := `"주문\u007f\u009b\u202e\udb40\udc41\\#\u0023[error]"` + "\n"; out.String() != want {
		t.Errorf("got %s", out.String())
	}
}
