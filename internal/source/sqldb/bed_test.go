package sqldb_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/test/sourcetest"
)

import (
	"database/sql"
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
	sourcetest.Must(t, err)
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
		sourcetest.Must(t, err)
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
	sourcetest.Must(b.T, err)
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
		c.Location = sourcetest.At(b.url)
	}
	return sourcetest.Open(b.T, c).(source.Database)
}

var id = []string{"id"}
