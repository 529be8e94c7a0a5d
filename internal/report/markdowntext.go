package report

import (
	"regexp"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// maxPhrase bounds one name or message in a comment.
const maxPhrase = 600

// A backslash does not stop GitHub from acting on @name, #12, GH-12, :smile: or an
// address, and a code span does. So whatever is not a plain word or number goes in one.
var (
	plainWord  = regexp.MustCompile(`^(\pL+([-']\pL+)*|-?\d+([,.]\d+|-\d+)*[\pL\d]*%?|)$`)
	punctuated = regexp.MustCompile(`^([("]?)(.*?)([)"]?[.,;:]?)$`)
	backticks  = regexp.MustCompile("`+")
	quoted     = regexp.MustCompile("(^| )`([^`]+)`([.,;:]?(?: |$))")
)

// prose writes a sentence that may hold anything from a cluster.
func prose(text string) string {
	words := strings.Fields(phrase.Printable(phrase.Clip(text, maxPhrase)))
	for i, word := range words {
		if parts := punctuated.FindStringSubmatch(word); !plainWord.MatchString(parts[2]) {
			words[i] = parts[1] + span(parts[2]) + parts[3]
		}
	}
	return strings.Join(words, " ")
}

// advice is prose in which a command between backticks stays one span.
func advice(text string) string {
	at := quoted.FindStringSubmatchIndex(text)
	if at == nil {
		return prose(text)
	}
	return strings.TrimSpace(prose(text[:at[0]]) + " " + code(text[at[4]:at[5]]) + text[at[6]:at[7]] + advice(text[at[1]:]))
}

func code(text string) string { return span(phrase.Printable(phrase.Clip(text, maxPhrase))) }

func span(text string) string {
	fence := fenceFor(text, 1)
	if fence != "`" || strings.TrimSpace(text) != text {
		text = " " + text + " "
	}
	return fence + text + fence
}

// fenceFor returns a run of backticks that nothing in the text can close.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
