package sqldb

import (
	"regexp"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

// A Syntax is enough of a dialect to tell its code from its strings and comments.
type Syntax struct {
	Identifier string         // the quote around a name
	Numbered   bool           // parameters are $1, not ?
	Comment    *regexp.Regexp // matches at the start of a comment
	Token      *regexp.Regexp // matches a string, a quoted name or a word
}

// PlainTokens matches the strings, quoted names and words of standard SQL.
const PlainTokens = `'[^']*'|"[^"]*"|[\pL_][\pL\d_$]*`

var dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)

// enclose puts the user's SQL in parentheses, without its trailing semicolon.
// It refuses SQL that would reach outside them.
func (s Syntax) enclose(setting, sql string) (string, error) {
	depth, end := 0, len(sql)
	for i := 0; i < len(sql); {
		n := s.tokenLength(sql[i:])
		switch b := sql[i]; {
		case b <= ' ' && b != 0, s.Comment.MatchString(sql[i:]):
		case b == ';':
			end = min(end, i)
		case end < i:
			return "", mistake.Errorf("the source's %s has more than one statement", setting)
		case b == '?' && !s.Numbered, b == '$' && s.Numbered && i+1 < len(sql) && tabular.IsDigit(sql[i+1]):
			return "", mistake.Errorf("the source's %s has a parameter, and there is no value for it", setting)
		case b == '(':
			depth++
		case b == ')':
			depth--
		}
		if depth < 0 {
			return "", mistake.Errorf("the source's %s closes a parenthesis that it did not open", setting)
		}
		i += n
	}
	return "(" + sql[:end] + "\n)", nil
}

func (s Syntax) tokenLength(sql string) int {
	if tag := dollarQuote.FindString(sql); tag != "" && s.Numbered {
		if n := strings.Index(sql[len(tag):], tag); n >= 0 {
			return n + 2*len(tag)
		}
	}
	return max(1, len(s.Comment.FindString(sql)), len(s.Token.FindString(sql)))
}
