package phrase

import (
	"regexp"
	"strings"
)

// password is all that could be a part of one: any sign but a space, or the quote that ends a string of JSON.
const password = `(?:[^\s"]|"[^\s,:}\]])*`

var passwords = []struct {
	pattern  *regexp.Regexp
	redacted string
}{
	{regexp.MustCompile(`(//[^\s:/"]*:)` + password + `@`), "${1}***@"},
	{regexp.MustCompile(`([^\s:"]+:)` + password + `@(tcp|unix)\(`), "${1}***@${2}("}, // Go's MySQL driver
	{regexp.MustCompile(`(?i)((?:password|passwd|pwd|secret|token)=)('[^']*'|\\?"[^"]*"|[^\s&;"]+)`), "${1}***"},
}

// Redact hides the passwords of the URLs and connection strings in a text. Users
// put those in the wrong place, and a message then quotes them as a name.
func Redact(text string) string {
	if !mayHoldPassword(text) {
		return text
	}
	for _, p := range passwords {
		text = p.pattern.ReplaceAllString(text, p.redacted)
	}
	return text
}

func mayHoldPassword(text string) bool { return strings.ContainsAny(text, "@=") }
