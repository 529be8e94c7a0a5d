package schemes

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/topicguard/topicguard/internal/record/decode"
)

// A postgresType turns the server's text into a cell, and a cell's text back.
type postgresType struct {
	kind   decode.Kind
	encode encoder
	parse  func(text string) (string, bool) // nil if the type cannot be a key
}

var postgresTypes = map[uint32]postgresType{
	pgtype.BoolOID:        {decode.Exact, appendBool, postgresText},
	pgtype.Int2OID:        {decode.Exact, appendNumber, postgresInteger},
	pgtype.Int4OID:        {decode.Exact, appendNumber, postgresInteger},
	pgtype.Int8OID:        {decode.Exact, appendNumber, postgresInteger},
	pgtype.OIDOID:         {decode.Exact, appendNumber, postgresInteger},
	pgtype.NumericOID:     {decode.Decimal, appendNumber, postgresText},
	pgtype.Float4OID:      {decode.Float32, appendNumber, postgresText},
	pgtype.Float8OID:      {decode.Float64, appendNumber, postgresText},
	pgtype.TextOID:        {decode.Text, appendString[[]byte], postgresText},
	pgtype.VarcharOID:     {decode.Text, appendString[[]byte], postgresText},
	pgtype.BPCharOID:      {decode.Text, appendUnpadded, postgresText},
	pgtype.JSONOID:        {decode.Exact, appendRaw, nil},
	pgtype.JSONBOID:       {decode.Exact, appendRaw, nil},
	pgtype.TimestampOID:   {decode.Time, appendTimestamp, postgresTimestamp},
	pgtype.TimestamptzOID: {decode.Time, appendTimestamp, postgresTimestamp},
	pgtype.TimetzOID:      {decode.Text, appendZonedClock, postgresText},
	pgtype.UUIDOID:        {decode.UUID, appendString[[]byte], postgresUUID},
	pgtype.ByteaOID:       {decode.Bytes, appendBytea, postgresBytea},
}

const postgresTypeQuery = `SELECT typbasetype, CASE WHEN typoutput = 'pg_catalog.array_out'::regproc THEN typelem ELSE 0 END, typdelim
FROM pg_catalog.pg_type WHERE oid = $1`

func (c *postgresConn) field(ctx context.Context, oid uint32) (field, error) {
	t, err := c.typeOf(ctx, oid)
	f := field{kind: t.kind, encode: t.encode, cursorValue: func(raw []byte) any { return postgresValue{oid, string(raw)} }}
	if t.parse != nil {
		f.bind = func(text string) []any {
			if text, ok := t.parse(text); ok {
				return []any{postgresValue{oid, text}}
			}
			return nil
		}
	}
	return f, err
}

// typeOf looks through domains, and gives an array the kind of its elements.
// Any other type is the text that it prints as.
func (c *postgresConn) typeOf(ctx context.Context, oid uint32) (postgresType, error) {
	if t, ok := postgresTypes[oid]; ok {
		return t, nil
	}
	rows, err := texts(ctx, c, 3, postgresTypeQuery, postgresValue{pgtype.OIDOID, fmt.Sprint(oid)})
	if err != nil || len(rows) == 0 {
		return postgresTypes[pgtype.TextOID], err
	}
	if base, _ := strconv.ParseUint(rows[0][0], 10, 32); base != 0 {
		return c.typeOf(ctx, uint32(base))
	}
	if element, _ := strconv.ParseUint(rows[0][1], 10, 32); element != 0 {
		t, err := c.typeOf(ctx, uint32(element))
		return postgresType{kind: t.kind, encode: arrayEncoder(t.encode, rows[0][2][0])}, err
	}
	return postgresTypes[pgtype.TextOID], nil
}

func appendBool(dst, raw []byte) []byte { return strconv.AppendBool(dst, string(raw) == "t") }

func appendUnpadded(dst, raw []byte) []byte { return appendString(dst, bytes.TrimRight(raw, " ")) }

// appendZonedClock adds the minutes that the server leaves off a zone such as +02.
func appendZonedClock(dst, raw []byte) []byte {
	dst = appendString(dst, raw)
	if bytes.LastIndexAny(raw, "+-") == len(raw)-3 {
		dst = append(dst[:len(dst)-1], `:00"`...)
	}
	return dst
}

func appendBytea(dst, raw []byte) []byte {
	var piece [3 * 64]byte // base64 pads only where the length is no multiple of 3
	dst = append(dst, '"')
	for digits := bytes.TrimPrefix(raw, []byte(`\x`)); len(digits) > 0; {
		size := min(len(digits), 2*len(piece))
		n, _ := hex.Decode(piece[:], digits[:size]) // the transaction asked for hex
		dst, digits = base64.StdEncoding.AppendEncode(dst, piece[:n]), digits[size:]
	}
	return append(dst, '"')
}

func postgresText(text string) (string, bool) {
	return text, utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

func postgresTimestamp(text string) (string, bool) { return postgresText(inUTC(text)) }

func postgresInteger(text string) (string, bool) {
	n, ok := parseInteger(text)
	return n.String(), ok && n.IsInt64()
}

var uuidText = regexp.MustCompile(`^\{?[[:xdigit:]-]{32,39}\}?$`)

func postgresUUID(text string) (string, bool) { return text, uuidText.MatchString(text) }

func postgresBytea(text string) (string, bool) {
	raw, ok := parseBytes(text)
	return `\x` + hex.EncodeToString(raw), ok
}
