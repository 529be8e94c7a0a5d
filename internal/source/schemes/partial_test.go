package schemes

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/topicguard/topicguard/internal/source"
)

// A breaking connection fails one statement, after its first row if it has one.
type breaking struct {
	conn
	left  *atomic.Int64 // statements until that one
	cause cause
}

func (c breaking) query(ctx context.Context, sql string, args []any, fn func(result) error) error {
	if c.left.Add(-1) != 0 {
		return c.conn.query(ctx, sql, args, fn)
	}
	broken := &fault{cause: c.cause, text: "broken"}
	_ = c.conn.query(ctx, sql, args, func(r result) error { _ = fn(r); return broken })
	return broken
}

// breakAt breaks the nth statement from now, and returns the count down to it.
func (b bed) breakAt(d *database, connect func(context.Context) (conn, error), n int64, why cause) *atomic.Int64 {
	left := new(atomic.Int64)
	left.Store(n)
	must(b.T, d.Close())
	d.connect = func(ctx context.Context) (conn, error) {
		c, err := connect(ctx)
		return breaking{c, left, why}, err
	}
	return left
}

// breakEach breaks each statement of a reading in turn. A lost one is tried again, and any other fails the reading.
func (b bed) breakEach(c source.Config, want []string, read func(source.Database, func(source.Row) error) error) {
	d := b.open(c).(*database)
	connect := d.connect
	for _, why := range []cause{lost, denied} {
		for n := int64(1); ; n++ {
			left := b.breakAt(d, connect, n, why)
			var got []string
			err := read(d, collect(&got))
			if left.Load() <= 0 && why != lost {
				wantError(b.T, err, false, "broken")
				continue
			}
			must(b.T, err)
			if sameRows(b.T, got, want...); left.Load() > 0 {
				break
			}
		}
	}
}

func TestABrokenStatementLosesAndRepeatsNoRow(t *testing.T) {
	onDatabases(t, func(b bed) {
		rows := numbered(firstChunkRows+2, func(i int) string { return fmt.Sprint(i) })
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
		b.fill("id int, v "+b.pick("text", "text", "longtext"), "1, '"+strings.Repeat("x", queryHold)+"'")
		d := b.open(source.Config{Query: "select * from t", Key: id}).(*database)
		b.breakAt(d, d.connect, 1, lost)
		wantError(b.T, d.Scan(b.Context(), collect(new([]string))), false, "broken")
	})
}

func TestAKeyThatIsNoCursorIsRefused(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int", numbered(2*maxChunkRows, func(i int) string { return fmt.Sprint(i) })...)
		for _, cursor := range []string{"0 * %s", "NULL + %s"} {
			d := b.open(source.Config{Table: "t", Key: id}).(*database)
			d.key[0].cursor = cursor
			wantError(b.T, d.Scan(b.Context(), collect(new([]string))), false, "use a query")
		}
	})
}

func TestAKeyOfAnotherLengthIsNoMissingKey(t *testing.T) {
	onDatabases(t, func(b bed) {
		b.fill("id int, part int", "1, 2")
		d := b.open(source.Config{Table: "t", Key: []string{"id", "part"}})
		wantError(b.T, d.Lookup(b.Context(), [][]string{{"1"}}, collect(new([]string))), false, "has 1 parts, not 2")
	})
}

func TestOnlyWhatIsCommittedNowIsRead(t *testing.T) {
	onServers(t, func(b bed) {
		b.fill("id int", "1")
		tx, err := b.db.Begin()
		must(b.T, err)
		run := func(sql string) {
			_, err := tx.Exec(sql)
			must(b.T, err)
		}
		// These are the defaults of the sessions that start next.
		run(b.pick("", "SELECT 1", "SET GLOBAL autocommit = 0, GLOBAL tx_isolation = 'READ-UNCOMMITTED'"))
		d, err := Open(b.Context(), source.Config{Location: at(b.url), Table: "t", Key: id})
		run(b.pick("", "SELECT 1", "SET GLOBAL autocommit = 1, GLOBAL tx_isolation = DEFAULT"))
		must(b.T, err)
		defer d.Close()
		run("INSERT INTO t VALUES (2)")
		sameRows(b.T, scan(b.T, d), "1")
		must(b.T, tx.Commit())
		sameRows(b.T, scan(b.T, d), "1", "2")
		b.exec("%s", b.pick("", "BEGIN; LOCK t NOWAIT; COMMIT", "TRUNCATE t NOWAIT")) // no transaction is left open
	})
}

func TestAQueryWithTwoColumnsOfOneName(t *testing.T) {
	_, err := choose(source.Config{Key: id}, strings.Fields("id v v"), "the query", 0)
	wantError(t, err, true, `more than one column called "v"`)
}
