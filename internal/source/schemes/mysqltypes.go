package schemes

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/topicguard/topicguard/internal/record/decode"
)

// mysqlField binds each key in its column's own type, since MySQL compares a string with a number as doubles.
func mysqlField(rows driver.Rows, i int, typeName string) field {
	f := field{sent: mysqlSentAs(rows, i, typeName), kind: decode.Text, encode: appendString[[]byte], bind: mysqlText, cursorValue: func(raw []byte) any { return string(raw) }}
	switch strings.TrimPrefix(typeName, "UNSIGNED ") {
	case "TINYINT":
		f.kind, f.encode, f.bind = decode.Flag, appendNumber, mysqlInteger
	case "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "YEAR":
		f.kind, f.encode, f.bind, f.cursorValue = decode.Exact, appendNumber, mysqlInteger, mysqlUnsigned
	case "BIT":
		f.kind, f.encode, f.bind, f.cursorValue = decode.Flag, appendNumber, mysqlInteger, mysqlUnsigned
		f.selected, f.cursor = "CAST(%s AS UNSIGNED)", "CAST(%s AS UNSIGNED)"
	case "DECIMAL":
		_, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		f.kind, f.encode, f.bind = decode.Decimal, appendNumber, mysqlDecimal
		f.parameter = fmt.Sprintf("CAST(%%s AS DECIMAL(65, %d))", scale)
	case "FLOAT":
		f.kind, f.bind = decode.Float32, mysqlFloat(32)
	case "DOUBLE":
		f.kind, f.bind = decode.Float64, mysqlFloat(64)
	case "DATETIME", "TIMESTAMP":
		f.kind, f.encode, f.bind = decode.Time, appendTimestamp, mysqlTimestamp
	case "TIME":
		f.encode = func(dst, raw []byte) []byte { return appendString(dst, trimFraction(raw)) }
	case "DATE":
	case "ENUM", "SET": // they sort by number, but compare with a string as text
		f.cursor, f.cursorValue, f.sample = "CAST(%s AS UNSIGNED)", mysqlUnsigned, "a"
	case "JSON":
		f.kind, f.encode, f.bind = decode.Exact, appendRaw, nil
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "GEOMETRY", "VECTOR":
		f.kind, f.encode, f.bind, f.parameter = decode.Bytes, appendBase64, mysqlBytes, "UNHEX(%s)"
		f.cursorValue = func(raw []byte) any { return hex.EncodeToString(raw) }
	default:
		f.sample = "a" // a clash of collations must not look like a key outside the character set
	}
	return f
}

// mysqlUnsigned reads a number past int64, which the driver gives as text.
func mysqlUnsigned(raw []byte) any {
	if n, err := strconv.ParseUint(string(raw), 10, 64); err == nil {
		return n
	}
	return nil
}

func mysqlText(text string) []any {
	if !utf8.ValidString(text) {
		return nil
	}
	return []any{text}
}

func mysqlInteger(text string) []any {
	switch n, ok := parseInteger(text); {
	case ok && n.IsInt64():
		return []any{n.Int64()}
	case ok && n.IsUint64():
		return []any{n.Uint64()}
	}
	return nil
}

func mysqlDecimal(text string) []any {
	if !numberText.MatchString(text) {
		return nil
	}
	return []any{text}
}

func mysqlFloat(bits int) func(string) []any {
	return func(text string) []any {
		if f, err := strconv.ParseFloat(text, bits); err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) {
			return []any{f}
		}
		return nil
	}
}

func mysqlTimestamp(text string) []any {
	if text == "" || !isDigit(text[0]) { // it would match a zero date
		return nil
	}
	return mysqlText(strings.Replace(strings.TrimSuffix(inUTC(text), "Z"), "T", " ", 1))
}

func mysqlBytes(text string) []any {
	if raw, ok := parseBytes(text); ok {
		return []any{hex.EncodeToString(raw)}
	}
	return nil
}
