package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzGlob(f *testing.F) {
	for _, seed := range [][2]string{{"a*b?", "axxbé"}, {"*", ""}, {"*a*a*b", "aaaa"}, {"a.[b]", "a.[b]"}, {"**?", "*"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, glob, name string) {
		pattern, err := regexp.Compile(`(?s)^` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob)) + `$`)
		if got := Match(glob, name); err == nil && utf8.ValidString(name) && got != pattern.MatchString(name) {
			t.Errorf("%q on %q gives %v", glob, name, got)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range [][2]string{{"{tenant}:{id}", "a:b"}, {"u-{a}::{b}/{c}.", "x"}, {"{a}{b}", ""}, {"{{a}}", "}"}, {"{a}aa{b}", "a"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, text, part string) {
		template, err := parseTemplate(text)
		if err != nil {
			return
		}
		if template.String() != text {
			t.Fatalf("%q became %q", text, template)
		}
		spell := func(parts []string) string {
			key := template.Literals[0]
			for i, part := range parts {
				key += part + template.Literals[i+1]
			}
			return key
		}
		const limit = 50
		parts := slices.Repeat([]string{part}, len(template.Columns))
		splits := template.Splits(spell(parts), limit)
		if len(splits) < limit && !slices.ContainsFunc(splits, func(s []string) bool { return slices.Equal(s, parts) }) {
			t.Errorf("%q does not give back %q: %q", text, parts, splits)
		}
		for key, splits := range map[string][][]string{spell(parts): splits, part: template.Splits(part, limit)} {
			if slices.ContainsFunc(splits, func(s []string) bool { return spell(s) != key }) {
				t.Errorf("%q splits %q as %q", text, key, splits)
			}
		}
	})
}

// Trying every way to split this key would take years.
func TestAKeyThatNearlyFitsItsTemplate(t *testing.T) {
	template, err := parseTemplate("{a}:{b}:{c}:{d}:{e}/{f}")
	if splits := template.Splits(strings.Repeat(":", 10_000), 2); err != nil || splits != nil {
		t.Error(splits, err)
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a\/b": [1e400, null, "null", true], "<<": {"": "\ud83d\ude00"}}`, "[\n\t{}, [], -0.10]", `{"a":1}{"a":`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		docs, err := parse(File{Name: "a.json", Data: []byte(text)})
		if n, _ := jsonValues([]byte(text)); n != 1 || !json.Valid([]byte(text)) {
			return
		}
		if err != nil {
			if !strings.Contains(err.Error(), "stated twice") && !strings.Contains(err.Error(), "levels") {
				t.Fatal(err)
			}
			return
		}
		var want any
		dec := json.NewDecoder(strings.NewReader(text))
		if dec.UseNumber(); dec.Decode(&want) != nil || len(docs) != 1 || !holdsJSON(docs[0], want) {
			t.Errorf("%s is misread", text)
		}
	})
}

func holdsJSON(n *Node, want any) bool {
	switch want := want.(type) {
	case nil:
		return n.is(null)
	case []any:
		return n.is(sequence) && slices.EqualFunc(n.items, want, holdsJSON)
	case map[string]any:
		return n.is(mapping) && maps.EqualFunc(n.fields, want, holdsJSON)
	}
	return n.is(scalar) && n.text == fmt.Sprint(want)
}
