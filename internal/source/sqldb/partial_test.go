package sqldb_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/schemes"
	"github.com/topicguard/topicguard/internal/source/sqldb"
	"github.com/topicguard/topicguard/test/sourcetest"
)

// A breaking connection fails one statement, after its first row if it has one.
type breaking struct {
	sqldb.Conn
	left  *atomic.Int64 // statements until that one
	cause sqldb.Cause
}

func (c breaking) Query(ctx context.Context, sql string, args []any, fn func(sqldb.Result) error) error {
	if c.left.Add(-1) != 0 {
		return c.Conn.Query(ctx, sql, args, fn)
	}
	broken := &sqldb.Fault{Cause: c.cause, Text: "broken"}
	_ = c.Conn.Query(ctx, sql, args, func(r sqldb.Result) error { _ = fn(r); return broken })
	return broken
}

// breakAt breaks the nth statement from now, and returns the count down to it.
func (b bed) breakAt(d source.Database, connect func(context.Context) (sqldb.Conn, error), n int64, why sqldb.Cause) *atomic.Int64 {
	left := new(atomic.Int64)
	left.Store(n)
	sourcetest.Must(b.T, d.Close())
	sqldb.EngineOf(d).Connect = func(ctx context.Context) (sqldb.Conn, error) {
		c, err := connect(ctx)
		return breaking{c, left, why}, err
	}
	return left
}

// breakEach breaks each statement of a reading in turn. A lost one is tried again, and any other fails the reading.
func (b bed) breakEach(c source.Config, want []string, read func(source.Database, func(source.Row) error) error) {
	d := b.open(c)
	connect := sqldb.EngineOf(d).Connect
	for _, why := range []sqldb.Cause{sqldb.Lost, sqldb.Denied} {
		for n := int64(1); ; n++ {
			left := b.breakAt(d, connect, n, why)
			var got []string
			err := read(d, sourcetest.Collect(&got))
			if left.Load() <= 0 && why != sqldb.Lost {
				sourcetest.WantError(b.T, err, false, "broken")
				continue
			}
			sourcetest.Must(b.T, err)
			if sourcetest.SameRows(b.T, got, want...); left.Load() > 0 {
				break
			}
		}
	}
}

func TestABrokenStatementLosesAndRepeatsNoRow(t *testing.T) {
	onDatabases(t, func(b bed) {
		rows := sourcetest.Numbered(sqldb.FirstChunkRows+2, func(i int) string { return fmt.Sprint(i) })
		b.fill("id int", rows...)
		b.breakEach(source.Config{Table: "t", Key: id}, rows, func(d source.Database, fn func(source.Row) error) error { return d.Scan(b.Context(), fn) })

		// PostgreSQL refuses the first key, which takes more statements to find out.
		b.fill("id date", "'2024-05-06'")
		b.breakEach(source.Config{Table: "t", Key: id}, []string{`"2024-05-06"`}, func(d source.Database, fn func(source.Row) error) error {
			return d.Lookup(b.Context(), [][]string{{"2024-13-45"}, {"2024-05-06"}}, fn)
		})
	})
}

func TestAQueryIsNotRunAgainOnceRowsArePassedOn(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int, v "+b.pick("text", "text", "longtext"), "1, '"+strings.Repeat("x", sqldb.QueryHold)+"'")
		d := b.open(source.Config{Query: "select * from t", Key: id})
		b.breakAt(d, sqldb.EngineOf(d).Connect, 1, sqldb.Lost)
		sourcetest.WantError(b.T, d.Scan(b.Context(), sourcetest.Collect(new([]string))), false, "broken")
	})
}

func TestAKeyThatIsNoCursorIsRefused(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int", sourcetest.Numbered(2*sqldb.MaxChunkRows, func(i int) string { return fmt.Sprint(i) })...)
		for _, cursor := range []string{"0 * %s", "NULL + %s"} {
			d := b.open(source.Config{Table: "t", Key: id})
			sqldb.SetCursor(d, cursor)
			sourcetest.WantError(b.T, d.Scan(b.Context(), sourcetest.Collect(new([]string))), false, "use a query")
		}
	})
}

func TestAKeyOfAnotherLengthIsNoMissingKey(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int, part int", "1, 2")
		d := b.open(source.Config{Table: "t", Key: []string{"id", "part"}})
		sourcetest.WantError(b.T, d.Lookup(b.Context(), [][]string{{"1"}}, sourcetest.Collect(new([]string))), false, "has 1 parts, not 2")
	})
}

func TestOnlyWhatIsCommittedNowIsRead(t *testing.T) {
	onServers(t, func(b bed) {
		b.fill("id int", "1")
		tx, err := b.db.Begin()
		sourcetest.Must(b.T, err)
		run := func(sql string) {
			_, err := tx.Exec(sql)
			sourcetest.Must(b.T, err)
		}
		// These are the defaults of the sessions that start next.
		run(b.pick("", "SELECT 1", "SET GLOBAL autocommit = 0, GLOBAL tx_isolation = 'READ-UNCOMMITTED'"))
		d, err := schemes.Open(b.Context(), source.Config{Location: sourcetest.At(b.url), Table: "t", Key: id})
		run(b.pick("", "SELECT 1", "SET GLOBAL autocommit = 1, GLOBAL tx_isolation = DEFAULT"))
		sourcetest.Must(b.T, err)
		defer d.Close()
		run("INSERT INTO t VALUES (2)")
		sourcetest.SameRows(b.T, sourcetest.Scan(b.T, d), "1")
		sourcetest.Must(b.T, tx.Commit())
		sourcetest.SameRows(b.T, sourcetest.Scan(b.T, d), "1", "2")
		b.exec("%s", b.pick("", "BEGIN; LOCK t NOWAIT; COMMIT", "TRUNCATE t NOWAIT")) // no transaction is left open
	})
}
