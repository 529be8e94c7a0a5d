package schemes

import (
	"regexp"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
)

// A syntax is enough of a dialect to tell its code from its strings and comments.
type syntax struct {
	identifier string         // the quote around a name
	numbered   bool           // parameters are $1, not ?
	comment    *regexp.Regexp // matches at the start of a comment
	token      *regexp.Regexp // matches a string, a quoted name or a word
}

const (
	plainTokens = `'[^']*'|"[^"]*"|[\pL_][\pL\d_$]*`
	lineComment = `[^\r\n]*`
)

var (
	postgresSyntax = syntax{`"`, true,
		regexp.MustCompile(`(?s)^(--` + lineComment + `|/\*(?:/\*.*?\*/|.)*?\*/)`),
		regexp.MustCompile(`(?s)^([Ee]'(?:[^'\\]|\\.|'')*'|` + plainTokens + `)`)}
	mysqlSyntax = syntax{"`", false,
		regexp.MustCompile(`(?s)^(#` + lineComment + `|--(?:[ \t]` + lineComment + `|[\r\n]|$)|/\*.*?\*/)`),
		regexp.MustCompile(`(?s)^('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`)")}
	// SQLite takes an unknown name in double quotes for a string, but not one in backticks.
	sqliteSyntax = syntax{"`", false,
		regexp.MustCompile(`(?s)^(--[^\n]*|/\*.*?\*/)`),
		regexp.MustCompile(`^(\[[^\]]*\]|` + "`[^`]*`|" + plainTokens + `)`)}

	dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)
)

// enclose puts the user's SQL in parentheses, without its trailing semicolon.
// It refuses SQL that would reach outside them.
func (s syntax) enclose(setting, sql string) (string, error) {
	depth, end := 0, len(sql)
	for i := 0; i < len(sql); {
		n := s.tokenLength(sql[i:])
		switch b := sql[i]; {
		case b <= ' ' && b != 0, s.comment.MatchString(sql[i:]):
		case b == ';':
			end = min(end, i)
		case end < i:
			return "", mistake.Errorf("the source's %s has more than one statement", setting)
		case b == '?' && !s.numbered, b == '$' && s.numbered && i+1 < len(sql) && isDigit(sql[i+1]):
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

func (s syntax) tokenLength(sql string) int {
	if tag := dollarQuote.FindString(sql); tag != "" && s.numbered {
		if n := strings.Index(sql[len(tag):], tag); n >= 0 {
			return n + 2*len(tag)
		}
	}
	return max(1, len(s.comment.FindString(sql)), len(s.token.FindString(sql)))
}
