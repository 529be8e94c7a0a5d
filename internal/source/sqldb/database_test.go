package sqldb_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/sqldb"
	"github.com/topicguard/topicguard/test/sourcetest"
)

func TestWhereAndQuery(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("v varchar(9), id int", "'a;--?', 1", "'b', 2", "NULL, 3")
		for _, c := range []source.Config{
			{Table: "T", Where: "v = 'a;--?' or v is null -- why; (not"},
			{Table: b.pick("main.t", "public.t", "app.t"), Where: "id <> 2; /* ; */\n"},
			{Query: "with x as (select * from t) select v, id from x where id <> 2 order by id; -- it's done"},
			{Query: "select * from t where v is null or v <> " + b.pick("'b' and [v] <> ''''", `$x$b$x$ and v <> E'\';' and v <> $$;)$$`, `'b' and v <> '\';' # it's`)},
		} {
			c.Key = []string{"ID"}
			d := b.open(c)
			if names := d.Columns(); names[0].Name != "ID" || names[1].Name != "v" {
				b.Errorf("columns are %v", names)
			}
			sourcetest.SameRows(b.T, sourcetest.Scan(b.T, d), `1|"a;--?"`, "3|null")
			sourcetest.SameRows(b.T, sourcetest.Lookup(b.T, d, []string{"1"}, []string{"2"}, []string{"abc"}, []string{"1' or '1'='1"}), `1|"a;--?"`)
			sourcetest.Must(b.T, d.CatchUp(b.Context()))
		}
	})
}

func TestOddNames(t *testing.T) {
	onDatabases(t, func(b bed) {
		const name = "A.b \"c`%s?"
		quote := b.pick(`"`, `"`, "`")
		quoted := quote + strings.ReplaceAll(name, quote, quote+quote) + quote
		b.exec("CREATE TABLE %s (%[1]s int); INSERT INTO %[1]s VALUES (1)", quoted)
		defer b.exec("DROP TABLE %s", quoted)
		d := b.open(source.Config{Table: name, Key: []string{name}})
		sourcetest.SameRows(b.T, append(sourcetest.Scan(b.T, d), sourcetest.Lookup(b.T, d, []string{"1"})...), "1", "1")
	})
}

func TestDatabaseMistakes(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int, name text", "1, 'secret'")
		for words, c := range map[string]source.Config{
			"needs a table or a query":              {},
			"both a table and a query":              {Table: "t", Query: "select 1"},
			"where goes with a table":               {Query: "select * from t", Where: "id = 1"},
			`no table "tt"; did you mean "t"?`:      {Table: "tt"},
			`no column "nam"; did you mean "name"?`: {Table: "t", Values: []string{"nam"}},
			"syntax":                                {Query: "select from from t"},
			"nme":                                   {Table: "t", Where: "nme = 1"},
			"gone":                                  {Query: "select * from gone"},
			"more than one statement":               {Query: "select * from t; delete from t"},
			"closes a parenthesis":                  {Table: "t", Where: "1 = 1) or (1 = 1"},
			"has a parameter":                       {Table: "t", Where: "id = " + b.pick("?", "$1", "?")},
		} {
			c.Location, c.Key = sourcetest.At(b.url), id
			sourcetest.WantError(b.T, sourcetest.Failure(c), true, words)
		}
	})
}

func TestNothingCanWrite(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int", "1")
		queries := []string{"delete from t returning id", "with x as (delete from t returning id) select * from x"}
		if b.kind != onSQLite {
			b.exec("%s", b.pick("", "CREATE OR REPLACE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t; SELECT 1'",
				"CREATE OR REPLACE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END"))
			queries = append(queries, "select wipe() as id")
		}
		for _, query := range queries {
			if sourcetest.Failure(source.Config{Location: sourcetest.At(b.url), Query: query, Key: id}) == nil {
				b.Errorf("%s was run", query)
			}
		}
		d := b.open(source.Config{Table: "t", Key: id})
		if sqldb.Exec(b.Context(), d, "DELETE FROM t") == nil {
			b.Error("the connection can write")
		}
		sourcetest.SameRows(b.T, sourcetest.Scan(b.T, d), "1")
	})
}

func TestLookupPassesEachRowOnce(t *testing.T) {
	onDatabases(t, func(b bed) {
		const n = 1200
		rows := sourcetest.Numbered(n, func(i int) string { return fmt.Sprintf("'a', %d", i) })
		b.fill("tenant "+b.pick("text collate nocase", "text", "varchar(9)")+", id int", append(rows, "'a', 7", "'b', 7")...)
		var keys [][]string
		for i := range 2 * n {
			keys = append(keys, []string{"aA"[i/n:][:1], fmt.Sprint(i % n)})
		}
		d := b.open(source.Config{Table: "t", Key: []string{"tenant", "id"}})
		want := append(sourcetest.Numbered(n, func(i int) string { return fmt.Sprintf(`"a"|%d`, i) }), `"a"|7`)
		sourcetest.SameRows(b.T, sourcetest.Lookup(b.T, d, append(keys, keys[0])...), want...)

		b.exec("DELETE FROM t WHERE id = 1")
		sourcetest.SameRows(b.T, sourcetest.Lookup(b.T, d, keys[1]))
	})
}

func TestErrorOnARowIsNoMissingKey(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int, v text", "1, 'secret'", "1, 'secret'")
		where := b.pick("json_extract('{}', v) is null", "v::int > 0", "(select u.v from t u where u.id = t.id) = ''")
		d := b.open(source.Config{Table: "t", Where: where, Key: id})
		sourcetest.WantError(b.T, d.Scan(b.Context(), sourcetest.Collect(new([]string))), false, "the statement failed")
		sourcetest.WantError(b.T, d.Lookup(b.Context(), [][]string{{"1"}}, sourcetest.Collect(new([]string))), false, "the statement failed")
	})
}

func TestCallersErrorAndPace(t *testing.T) {
	onDatabases(t, func(b bed) {
		const n = 3000
		b.fill("id int, v text", sourcetest.Numbered(n, func(i int) string { return fmt.Sprintf("%d, '%0100d'", i, 0) })...)
		for _, c := range []source.Config{{Table: "t"}, {Query: "select * from t"}} {
			c.Key, c.Timeout = id, time.Second
			d, stop := b.open(c), errors.New("stop")
			if err := d.Scan(b.Context(), func(source.Row) error { return stop }); err != stop { //nolint:errorlint // it must not be wrapped
				b.Errorf("got %v", err)
			}
			ctx, cancel := context.WithCancel(b.Context())
			if err := d.Scan(ctx, func(source.Row) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
				b.Errorf("got %v", err)
			}
			cancel()
			var last int64
			sourcetest.Must(b.T, d.Scan(b.Context(), func(r source.Row) error {
				if last = r.Number; last == 1 && c.Query != "" {
					time.Sleep(c.Timeout * 3 / 2) // a slow caller is no stalled server
				}
				return nil
			}))
			if last != n {
				b.Errorf("%d rows", last)
			}
		}
	})
}

func TestNoStatementStaysOpenWhileRowsArePassedOn(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int", sourcetest.Numbered(2*sqldb.FirstChunkRows, func(i int) string { return fmt.Sprint(i) })...)
		sourcetest.Must(b.T, b.open(source.Config{Table: "t", Key: id}).Scan(b.Context(), func(r source.Row) error {
			if r.Number == 1 {
				// It needs the table to itself. Servers wait for the next chunk's statement to end, and SQLite must be told to.
				b.exec("%sALTER TABLE t ADD COLUMN v int", b.pick("PRAGMA busy_timeout = 5000; ", "", ""))
			}
			return nil
		}))
	})
}

func TestWideRows(t *testing.T) {
	onDatabases(t, func(b bed) {
		const n, size = 40, 1 << 20
		b.fill("id int, v "+b.pick("text", "text", "longtext"), sourcetest.Numbered(n, func(i int) string {
			return fmt.Sprintf("%d, "+b.pick("printf('%%.*c', %d, 'x')", "repeat('x', %d)", "repeat('x', %d)"), i, size)
		})...)
		rows := sourcetest.Scan(b.T, b.open(source.Config{Table: "t", Key: id}))
		if len(rows) != n || strings.Count(strings.Join(rows, ""), "x") != n*size {
			b.Errorf("%d rows, or some are cut", len(rows))
		}
	})
}
