package compose

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/record/serde"
)

// A style is one way to escape a JSON string. The zero style escapes only what it must.
type style struct {
	escaped string // the characters that it writes as \u
	ascii   bool   // and all beyond ASCII
	astral  bool   // or only those beyond 16 bits
	slash   bool   // it writes \/
	upper   bool   // the hex digits are capitals
}

// jsonStyles are those of the common JSON writers.
var jsonStyles = []style{
	{},                              // JavaScript, serde
	{upper: true},                   // Jackson
	{upper: true, astral: true},     // Jackson, when it writes bytes
	{upper: true, ascii: true},      // Jackson, with ESCAPE_NON_ASCII
	{escaped: "<>&\u2028\u2029"},    // Go, Rails
	{escaped: "<>&='\u2028\u2029"},  // Gson
	{escaped: "\u0085\u2028\u2029"}, // Json.NET
	{escaped: "\x7f", ascii: true},  // Python
	{slash: true},                   // json-simple
	{slash: true, ascii: true},      // PHP
	{escaped: "<>&'\"+`\x7f", upper: true, ascii: true}, // System.Text.Json
}

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// apply returns the edits with their strings in this style.
func (s style) apply(edits []serde.Edit) []serde.Edit {
	edits = slices.Clone(edits)
	for i, e := range edits {
		if typeOf(e.JSON) == jx.String {
			edits[i].JSON = s.quote(textOf(e.JSON))
		}
	}
	return edits
}

func (s style) quote(text string) []byte {
	digits := `\u%04x`
	if s.upper {
		digits = `\u%04X`
	}
	out := []byte{'"'}
	for _, r := range text {
		isChosen := strings.ContainsRune(s.escaped, r) || s.ascii && r >= utf8.RuneSelf || s.astral && r > 0xffff
		switch {
		case isChosen, r < ' ' && shortEscapes[r] == "":
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, digits, unit)
			}
		case shortEscapes[r] != "":
			out = append(out, shortEscapes[r]...)
		case r == '/' && s.slash:
			out = append(out, `\/`...)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
