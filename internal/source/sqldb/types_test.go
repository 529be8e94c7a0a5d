package sqldb_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/test/sourcetest"
)

type typeCase struct {
	column, literal, cell string
	kind                  decode.Kind
}

var typeCases = map[string][]typeCase{
	onSQLite: {
		{"integer", "9223372036854775807", "9223372036854775807", decode.Flag},
		{"boolean", "true", "1", decode.Flag},
		{"", "5", "5", decode.Flag},
		{"", "'5'", `"5"`, decode.Flag},
		{"", "1.2345678901234567e18", "1234567890123456800", decode.Flag},
		{"integer", "'abc'", `"abc"`, decode.Flag},
		{"text", `'a"\' || char(0) || 'é'`, `"a\"\\\u0000é"`, decode.Text},
		{"text", "CAST(x'61ff' AS TEXT)", "\"a\xff\"", decode.Text},
		{"text", "''", `""`, decode.Text},
		{"real", "0.1", "0.1", decode.Float64},
		{"real", "-9e999", `"-Infinity"`, decode.Float64},
		{"decimal(10,2)", "12.50", "12.5", decode.Decimal},
		{"datetime", "'2024-05-06 07:08:09.50'", `"2024-05-06 07:08:09.50"`, decode.Time},
		{"date", "'2024-05-06'", `"2024-05-06"`, decode.Text},
		{"blob", "x'00ff'", `"AP8="`, decode.Bytes},
		{"blob", "x''", `""`, decode.Bytes},
	},
	onPostgres: {
		{"bigint", "9223372036854775807", "9223372036854775807", decode.Exact},
		{"boolean", "false", "false", decode.Exact},
		{"numeric", "12345678901234567890.1230", "12345678901234567890.1230", decode.Decimal},
		{"numeric", "'NaN'", `"NaN"`, decode.Decimal},
		{"real", "3.14", "3.14", decode.Float32},
		{"float8", "0.1::float8 + 0.2", "0.30000000000000004", decode.Float64},
		{"float8", "'-inf'", `"-Infinity"`, decode.Float64},
		{"char(5)", "' a'", `" a"`, decode.Text},
		{"varchar(9)", "'é\" '", `"é\" "`, decode.Text},
		{"text", "''", `""`, decode.Text},
		{"timestamptz", "'2024-05-06 09:08:09.5+02'", `"2024-05-06T07:08:09.5Z"`, decode.Time},
		{"timestamp", "'2024-05-06 07:08:00'", `"2024-05-06T07:08:00Z"`, decode.Time},
		{"timestamp", "'infinity'", `"infinity"`, decode.Time},
		{"date", "'2024-05-06'", `"2024-05-06"`, decode.Text},
		{"time", "'07:08:09.25'", `"07:08:09.25"`, decode.Text},
		{"timetz", "'07:08:09+02'", `"07:08:09+02:00"`, decode.Text},
		{"interval", "'1 day 2 hours'", `"P1DT2H"`, decode.Text},
		{"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`, decode.UUID},
		{"bytea", "decode(repeat('ff', 301), 'hex')", `"` + strings.Repeat("/", 401) + `w=="`, decode.Bytes},
		{"mood", "'sad'", `"sad"`, decode.Text},
		{"amount", "7", "7", decode.Exact},
		{"json", `'{"a":  1.0}'`, `{"a":  1.0}`, decode.Exact},
		{"jsonb", `'[9007199254740993]'`, `[9007199254740993]`, decode.Exact},
		{"text[]", `ARRAY['a,b', NULL, 'NULL', '', 'q"\', '{']`, `["a,b",null,"NULL","","q\"\\","{"]`, decode.Text},
		{"int[]", "'[0:1][1:2]={{1,2},{3,NULL}}'", "[[1,2],[3,null]]", decode.Exact},
		{"amount[]", "'{7}'", "[7]", decode.Exact},
		{"mood[]", "'{}'", "[]", decode.Text},
		{"jsonb[]", `ARRAY['{"a":"b"}'::jsonb]`, `[{"a": "b"}]`, decode.Exact},
		{"bytea[]", `ARRAY['\x00ff'::bytea]`, `["AP8="]`, decode.Bytes},
		{"timestamptz[]", "'{2024-05-06 07:08:09Z}'", `["2024-05-06T07:08:09Z"]`, decode.Time},
	},
	onMariaDB: {
		{"bigint unsigned", "18446744073709551615", "18446744073709551615", decode.Exact},
		{"int(5) zerofill", "42", "42", decode.Exact},
		{"boolean", "2", "2", decode.Flag},
		{"bit(1)", "1", "1", decode.Flag},
		{"bit(64)", "18446744073709551615", "18446744073709551615", decode.Flag},
		{"decimal(30,4)", "-12345678901234567890.123", "-12345678901234567890.1230", decode.Decimal},
		{"decimal(6,2) zerofill", "0.5", "0.50", decode.Decimal},
		{"float", "1.2345678", "1.2345678", decode.Float32},
		{"double", "0.1e0 + 0.2e0", "0.30000000000000004", decode.Float64},
		{"varchar(9) character set latin1", "'é'", `"é"`, decode.Text},
		{"text", "'😀'", `"😀"`, decode.Text},
		{"json", `'{"a":1}'`, `"{\"a\":1}"`, decode.Text},
		{"datetime(6)", "'2024-05-06 07:08:00.5'", `"2024-05-06T07:08:00.5Z"`, decode.Time},
		{"datetime not null", "0", `"0000-00-00T00:00:00Z"`, decode.Time},
		{"timestamp null", "from_unixtime(86400)", `"1970-01-02T00:00:00Z"`, decode.Time},
		{"date", "'2024-05-06'", `"2024-05-06"`, decode.Text},
		{"time(3)", "'07:08:10'", `"07:08:10"`, decode.Text},
		{"year", "2024", "2024", decode.Exact},
		{"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`, decode.UUID},
		{"binary(3)", "x'00ff'", `"AP8A"`, decode.Bytes},
		{"blob", "''", `""`, decode.Bytes},
		{"enum('2','1')", "'1'", `"1"`, decode.Text},
		{"set('a','b')", "'b,a'", `"a,b"`, decode.Text},
	},
}

func TestCellsAndLookupByType(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.declareTypes()
		for _, c := range typeCases[b.kind] {
			b.Run(c.column, func(t *testing.T) {
				b := b
				b.T = t
				b.fill("id int, v "+c.column, "1, "+c.literal)
				s := b.open(source.Config{Table: "t", Key: id})
				sourcetest.SameRows(t, sourcetest.Scan(t, s), "1|"+c.cell)
				if kind := s.Columns()[1].Kind; kind != c.kind {
					t.Errorf("kind is %d, want %d", kind, c.kind)
				}
				byValue := source.Config{Location: sourcetest.At(b.url), Table: "t", Key: []string{"v"}}
				if strings.ContainsAny(c.cell[:1], "[{") {
					sourcetest.WantError(t, sourcetest.Failure(byValue), true, "array or JSON")
					return
				}
				d := b.open(byValue)
				sourcetest.SameRows(t, sourcetest.Scan(t, d), c.cell+"|1")
				sourcetest.SameRows(t, sourcetest.Lookup(t, d, []string{"nope😀"}, []string{unquote(c.cell)}, []string{"\x00x"}, []string{"\xff"}), c.cell+"|1")
				sourcetest.Lookup(t, d, []string{"99999999999999999999"}, []string{"2024-13-45T00:00:00Z"}, []string{"32768"})
			})
		}
	})
}

// declareTypes also gives the server defaults that a session has to override.
func (b bed) declareTypes() {
	switch b.kind {
	case onPostgres:
		b.exec(`DROP TYPE IF EXISTS mood, amount CASCADE; CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy'); CREATE DOMAIN amount AS int;
			ALTER DATABASE postgres SET TimeZone = 'Asia/Seoul'; ALTER DATABASE postgres SET DateStyle = 'German';
			ALTER DATABASE postgres SET extra_float_digits = 0; ALTER DATABASE postgres SET bytea_output = 'escape'`)
		b.Cleanup(func() { b.exec("ALTER DATABASE postgres RESET ALL") })
	case onMariaDB:
		b.exec("SET GLOBAL time_zone = '+09:00', GLOBAL sql_select_limit = 1")
		b.Cleanup(func() { b.exec("SET GLOBAL time_zone = DEFAULT, GLOBAL sql_select_limit = DEFAULT") })
	}
}

func unquote(cell string) string {
	var text string
	if strings.Contains(cell, `\`) && json.Unmarshal([]byte(cell), &text) == nil {
		return text
	}
	return strings.Trim(cell, `"`)
}

// Neighbouring keys here differ by less than a double, a second or a collation can tell.
func TestChunksLoseAndRepeatNothing(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.declareTypes()
		for column, literal := range map[string]func(i int) string{
			b.pick("bigint", "bigint", "bigint unsigned"): func(i int) string { return fmt.Sprintf("%s%04d", b.pick("9", "9", "18")+"00000000000000", i) },
			"decimal(40,20)":                                   func(i int) string { return fmt.Sprintf("1234567890123456789.0000000000000000%04d", i) },
			b.pick("real", "real", "float"):                    func(i int) string { return fmt.Sprintf("1.%07d", i/7) },
			b.pick("datetime", "timestamptz", "datetime(6)"):   func(i int) string { return fmt.Sprintf("'2024-05-06 07:08:09.%06d'", i) },
			b.pick("blob", "bytea", "varbinary(9)"):            func(i int) string { return fmt.Sprintf(b.pick("x'ff00%04x'", `'\xff00%04x'`, "x'ff00%04x'"), i) },
			b.pick("text", "mood", "enum('sad','ok','happy')"): func(i int) string { return []string{"'sad'", "'ok'", "'happy'"}[i%3] },
			b.pick("uuid", "uuid", "uuid"):                     func(i int) string { return fmt.Sprintf("'%08x-0000-1000-8000-%012x'", i, 9999-i) },
			b.pick("", "boolean", "bit(1)"): func(i int) string {
				return strings.Fields(b.pick("x'' '' 1.5", "true false true", "1 0 1"))[i%3]
			},
			b.pick("text collate nocase", "text", "varchar(9)"): func(i int) string { return fmt.Sprintf("'%s%d'", []string{"a", "A", "a"}[i%3], i/3) },
		} {
			const n = 6100
			b.fill("k "+column+", part int, n int", sourcetest.Numbered(n, func(i int) string {
				key, part := literal(i), fmt.Sprint(i%2)
				if i%97 == 0 {
					key = "NULL"
				} else if i%89 == 0 {
					part = "NULL"
				}
				return fmt.Sprintf("%s, %s, %d", key, part, i)
			})...)
			b.exec("CREATE INDEX by_key ON t (k, part)")
			for _, key := range [][]string{{"k"}, {"k", "part"}, {"part", "k"}, {"part", "k", "n"}} {
				b.Run(fmt.Sprint(column, key), func(t *testing.T) {
					var got []string
					s := sourcetest.Open(t, source.Config{Location: sourcetest.At(b.url), Table: "t", Key: key, Values: []string{"n"}})
					sourcetest.Must(t, s.Scan(t.Context(), func(r source.Row) error {
						if got = append(got, string(r.Cells[len(key)])); r.Number != int64(len(got)) {
							t.Fatalf("row %d has the number %d", len(got), r.Number)
						}
						return nil
					}))
					sourcetest.SameRows(t, got, sourcetest.Numbered(n, func(i int) string { return fmt.Sprint(i) })...)
				})
			}
		}
	})
}
