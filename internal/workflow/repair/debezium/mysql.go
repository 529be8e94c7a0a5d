package debezium

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/record/decode"
)

// isZoned picks out a TIMESTAMP, which the server shows in the session's time zone. A DATETIME has a unit.
func isZoned(c decode.Column) bool { return c.Kind == decode.Time && c.Type != nil && c.Type.Unit == 0 }

func mysqlOperand(name string, c decode.Column) string {
	if isZoned(c) {
		return "UNIX_TIMESTAMP(" + name + ")"
	}
	return name
}

// mysqlLiteral keeps numbers and strings apart, since MySQL compares one with the other as doubles.
func mysqlLiteral(c decode.Column, v value) (string, bool) {
	isNumeric := c.Kind == decode.Exact || c.Kind == decode.Flag || c.Kind == decode.Decimal
	switch {
	case c.Kind == decode.Bytes:
		return fmt.Sprintf("X'%x'", v.text), true
	case c.Kind == decode.Time:
		return mysqlTime(c, v.text)
	case isNumeric:
		return v.text, v.kind == jx.Number && !strings.ContainsAny(v.text, "eE")
	case v.kind != jx.String, c.Kind == decode.Float32, c.Kind == decode.Float64:
		return "", false
	case plainText.MatchString(v.text):
		return "'" + v.text + "'", true
	}
	// Hex digits depend neither on NO_BACKSLASH_ESCAPES nor on the connection's character set.
	return fmt.Sprintf("_utf8mb4 X'%x'", v.text), true
}

func mysqlTime(c decode.Column, text string) (string, bool) {
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || c.Type == nil || at.Nanosecond()%1000 != 0 {
		return "", false
	}
	if isZoned(c) {
		return fmt.Sprintf("%d.%06d", at.Unix(), at.Nanosecond()/1000), at.Unix() > 0
	}
	return at.UTC().Format("'2006-01-02 15:04:05.999999'"), true
}
