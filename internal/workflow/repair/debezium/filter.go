package debezium

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compose"
)

// A dialect writes one database's SQL. The filter runs with the connector's rights, in a session whose settings are not known.
type dialect struct {
	quote string // around a name
	// operand returns what a column's values are compared with, given its quoted name.
	operand func(name string, c decode.Column) string
	// literal is false for a value that it cannot write.
	literal func(c decode.Column, v value) (string, bool)
}

var dialects = map[string]dialect{
	"postgres": {`"`, func(name string, _ decode.Column) string { return name }, postgresLiteral},
	"mysql":    {"`", mysqlOperand, mysqlLiteral},
}

// A value is a key's cell: its JSON type, and its text, which for a binary column is the bytes.
type value struct {
	kind jx.Type
	text string
}

// filter returns a condition in parentheses, since the connector joins it to its own with AND.
func (d dialect) filter(key []decode.Column, rows [][][]byte) (string, error) {
	var operands, terms []string
	for _, c := range key {
		if !isSafeName(c.Name) {
			return "", compose.Unknown{Why: "the name of a key column cannot be written safely in SQL"}
		}
		operands = append(operands, d.operand(d.quote+strings.ReplaceAll(c.Name, d.quote, d.quote+d.quote)+d.quote, c))
	}
	for _, row := range rows {
		literals, err := d.literals(key, row)
		if err != nil {
			return "", err
		}
		if len(key) == 1 {
			terms = append(terms, literals[0])
			continue
		}
		for i := range literals {
			literals[i] = operands[i] + " = " + literals[i]
		}
		terms = append(terms, "("+strings.Join(literals, " AND ")+")")
	}
	if len(key) == 1 {
		return "(" + operands[0] + " IN (" + strings.Join(terms, ", ") + "))", nil
	}
	return "(" + strings.Join(terms, " OR ") + ")", nil
}

// isSafeName refuses what a JDBC driver might take for a parameter or an escape, even within quotes.
func isSafeName(name string) bool {
	return name != "" && utf8.ValidString(name) && !strings.ContainsAny(name, `?\{}`) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (d dialect) literals(key []decode.Column, row [][]byte) ([]string, error) {
	literals := make([]string, len(key))
	for i, c := range key {
		var v value
		ok := i < len(row)
		if ok {
			v, ok = readCell(c, row[i])
		}
		if ok {
			literals[i], ok = d.literal(c, v)
		}
		if !ok {
			return nil, compose.Unknown{Why: "the key's " + c.Name + " cannot be written safely in SQL"}
		}
	}
	return literals, nil
}

// readCell is false for null, an array and a JSON column, none of which = compares as a drill does.
func readCell(c decode.Column, cell []byte) (value, bool) {
	d := jx.DecodeBytes(cell)
	kind := d.Next()
	switch {
	case !jx.Valid(cell), !utf8.Valid(cell), c.Kind == decode.Untyped:
		return value{}, false
	case kind == jx.Number, kind == jx.Bool:
		return value{kind, strings.TrimSpace(string(cell))}, c.Kind != decode.Bytes
	case kind != jx.String, c.Kind == decode.Exact:
		return value{}, false
	}
	text, err := d.Str()
	if err != nil || c.Kind != decode.Bytes {
		return value{kind, text}, err == nil
	}
	raw, err := base64.StdEncoding.DecodeString(text)
	return value{kind, string(raw)}, err == nil
}

// plainText matches text that means the same between single quotes under every setting.
var plainText = regexp.MustCompile(`^[A-Za-z0-9 _.:@+-]+$`)
