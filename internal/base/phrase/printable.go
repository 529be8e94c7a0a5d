package phrase

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

var (
	// GitHub, Azure Pipelines and TeamCity obey ##[, ##vso[ and ##teamcity[ anywhere in a line of the log.
	logCommand = regexp.MustCompile(`##(\w*\[)`)
	// GitHub obeys ::error at the start of a line, where wrapping can put any word.
	lineCommand = regexp.MustCompile(`(^|\pZ)::(\pL)`)
)

// Printable is what all text passes on its way out. It redacts passwords. It escapes control characters and the
// commands of CI logs, so that a name cannot move a terminal's cursor, forge a line of a report or steer a build.
func Printable(text string) string {
	text = escape(Redact(text), unprintable, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
	if strings.Contains(text, "##") {
		text = logCommand.ReplaceAllString(text, `#\x23$1`)
	}
	if strings.Contains(text, "::") {
		text = lineCommand.ReplaceAllString(text, `$1\x3a:$2`)
	}
	return text
}

func unprintable(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }

func escape(text string, needs func(rune) bool, spell func(rune) string) string {
	if !strings.ContainsFunc(text, needs) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if needs(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// PrintableJSON does the same for what a json.Encoder writes, which leaves C1 and
// bidi controls as they are. It uses JSON's own escapes, so only passwords change.
func PrintableJSON(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ out io.Writer }

func (w jsonWriter) Write(value []byte) (int, error) {
	text := escape(redactJSON(string(value)), func(r rune) bool { return r > '~' && unprintable(r) }, func(r rune) (spelled string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			spelled += fmt.Sprintf(`\u%04x`, unit)
		}
		return spelled
	})
	if _, err := io.WriteString(w.out, logCommand.ReplaceAllString(text, `#\u0023$1`)); err != nil {
		return 0, err
	}
	return len(value), nil
}

// jsonString matches a string, with its name if that is one under which reports keep users' keys and values.
var jsonString = regexp.MustCompile(`(?:"(?:key|value|source_value)":\s*)?"(?:[^"\\]|\\.)*"`)

// redactJSON redacts each string by itself, so that the structure stays whole. It leaves users'
// keys and values, which are there only if they were asked for, and on which scripts act.
func redactJSON(text string) string {
	if !mayHoldPassword(text) {
		return text
	}
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		var plain string
		if !mayHoldPassword(quoted) || json.Unmarshal([]byte(quoted), &plain) != nil {
			return quoted
		}
		redacted := Redact(plain)
		if redacted == plain {
			return quoted
		}
		encoded, _ := json.Marshal(redacted) // a string always encodes
		return string(encoded)
	})
}

// Clip shortens text to n characters and an ellipsis.
func Clip(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
