package schemes

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/test/testenv"
)

const (
	onSQLite   = "sqlite"
	onPostgres = "postgres"
	onMariaDB  = "mariadb"
)

var servers = map[string]*testenv.Database{}

func TestMain(m *testing.M) {
	defer func() {
		for _, s := range servers {
			s.Close()
		}
	}()
	m.Run()
}

// A bed is a database for one test to fill.
type bed struct {
	*testing.T
	kind, url string
	db        *sql.DB
	server    *testenv.Database
}

func startServer(t *testing.T, kind string) *testenv.Database {
	start, ok := map[string]func() (*testenv.Database, error){onPostgres: testenv.StartPostgres, onMariaDB: testenv.StartMariaDB}[kind]
	if !ok {
		t.Fatalf("TEST_DATABASES names %q", kind)
	}
	s, err := start()
	must(t, err)
	return s
}

func onServers(t *testing.T, test func(bed)) {
	if len(testenv.Databases()) == 0 {
		t.Skip("TEST_DATABASES is not set")
	}
	for _, kind := range testenv.Databases() {
		t.Run(kind, func(t *testing.T) {
			if servers[kind] == nil {
				servers[kind] = startServer(t, kind)
			}
			test(bed{t, kind, servers[kind].URL, servers[kind].DB, servers[kind]})
		})
	}
}

func onDatabases(t *testing.T, test func(bed)) {
	t.Run(onSQLite, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "a #1 100%.db")
		db, err := sql.Open("sqlite", path+"?_pragma=synchronous(off)")
		must(t, err)
		defer db.Close()
		test(bed{T: t, kind: onSQLite, url: "sqlite:" + path, db: db})
	})
	if len(testenv.Databases()) > 0 {
		onServers(t, test)
	}
}

func (b bed) exec(format string, args ...any) {
	b.Helper()
	_, err := b.db.Exec(fmt.Sprintf(format, args...))
	must(b.T, err)
}

// pick returns the text for this kind of database.
func (b bed) pick(sqlite, postgres, mariadb string) string {
	return map[string]string{onSQLite: sqlite, onPostgres: postgres, onMariaDB: mariadb}[b.kind]
}

// fill makes the table t anew, with rows given as SQL.
func (b bed) fill(columns string, rows ...string) {
	b.Helper()
	b.exec("DROP TABLE IF EXISTS t")
	b.exec("CREATE TABLE t (%s)", columns)
	for some := range slices.Chunk(rows, 2000) {
		b.exec("INSERT INTO t VALUES (%s)", strings.Join(some, "), ("))
	}
}

func (b bed) open(c source.Config) source.Database {
	b.Helper()
	if c.Location.URL == "" {
		c.Location = at(b.url)
	}
	return open(b.T, c).(source.Database)
}

func open(t *testing.T, c source.Config) source.Source {
	t.Helper()
	s, err := Open(t.Context(), c)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func numbered(n int, row func(i int) string) []string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = row(i)
	}
	return rows
}

func collect(rows *[]string) func(source.Row) error {
	return func(r source.Row) error {
		*rows = append(*rows, string(bytes.Join(r.Cells, []byte("|"))))
		return nil
	}
}

func scan(t *testing.T, s source.Source) (rows []string) {
	t.Helper()
	must(t, s.Scan(t.Context(), collect(&rows)))
	return rows
}

func lookup(t *testing.T, d source.Database, keys ...[]string) (rows []string) {
	t.Helper()
	must(t, d.Lookup(t.Context(), keys, collect(&rows)))
	return rows
}

// failure returns the error from opening a source or, failing that, from scanning it.
func failure(c source.Config) error {
	s, err := Open(context.Background(), c)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Scan(context.Background(), func(source.Row) error { return nil })
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sameRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if slices.Equal(got, want) {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	t.Errorf("%d rows, want %d; from the first difference:\n got %q\nwant %q", len(got), len(want), got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
}

// wantError checks an error's kind and words. Tests spell whatever must stay out of it "secret".
func wantError(t *testing.T, err error, isMistake bool, words string) {
	t.Helper()
	if err == nil || mistake.Is(err) != isMistake || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %T: %v\nwant mistake=%v with %q and no secret", err, err, isMistake, words)
	}
}

var id = []string{"id"}

func at(url string) source.Location { return Parse(url, "") }
