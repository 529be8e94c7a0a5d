package debezium

import (
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/record/decode"
)

// postgresLiteral quotes even a number. The server then reads it as the column's own type, and can use its index.
func postgresLiteral(c decode.Column, v value) (string, bool) {
	switch {
	case c.Kind == decode.Bytes:
		return fmt.Sprintf("pg_catalog.decode('%x', 'hex')", v.text), true
	case strings.Contains(v.text, "\x00"):
		return "", false
	case plainText.MatchString(v.text):
		return "'" + v.text + "'", true
	}
	// An E string does not depend on standard_conforming_strings. This one holds no quote, and only ASCII.
	var escaped strings.Builder
	for _, r := range v.text {
		switch {
		case plainText.MatchString(string(r)):
			escaped.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&escaped, `\U%08X`, r)
		default:
			fmt.Fprintf(&escaped, `\u%04X`, r)
		}
	}
	return "E'" + escaped.String() + "'", true
}
