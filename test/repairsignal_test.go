package test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/schemes"
	"github.com/topicguard/topicguard/internal/workflow/repair/debezium"
	"github.com/topicguard/topicguard/test/sourcetest"
	"github.com/topicguard/topicguard/test/testenv"
)

var hostileKeys = []any{
	"", "a", "a b", "0", "'", "''", `\`, `\'`, `\\'`, `"`, "`", "?", "$1", "$$", "{d '2020-01-01'}", "%", "_", "a\nb", "é", "😀", "縗' OR 1=1 -- ",
	"') OR ('1'='1", `\') OR 1=1 -- `, "'); DROP TABLE k; --", "/*", "*/", "#", `\u0027`,
}

// A signalServer has the types to try as keys, and the sessions to try them in.
type signalServer struct {
	start            func() (*testenv.Database, error)
	name, parameters string // of the column a"`b, and of an insert
	keys             map[string][]any
	sessions         []string
}

var signalServers = map[string]signalServer{
	"postgres": {
		testenv.StartPostgres, "\"a\"\"`b\"", "$1, $2",
		map[string][]any{
			"text": hostileKeys, "char(4)": {"a", "'"}, "bigint": {"9007199254740992", "9007199254740993", "-1"}, "numeric": {"1.50", "-0.1", "NaN"},
			"real": {"3.14", "1e+30"}, "boolean": {"true", "false"}, "bytea": {[]byte{}, []byte{0}, []byte(`\'`)}, "inet": {"192.0.2.1", "2001:db8::/32"},
			"uuid": {"354AFE16-939A-4EA8-8E17-8BB0840B6886", "00000000-0000-0000-0000-000000000000"}, "date": {"2020-01-02", "2020-02-01", "infinity"},
			"timestamp": {"2020-01-02 03:04:05.000006", "2020-01-02 03:04:05"}, "timestamptz": {"2020-10-25 00:30:00+00", "2020-10-25 01:30:00+00", "-infinity"},
		},
		[]string{"RESET ALL", "SET standard_conforming_strings = off; SET backslash_quote = off; SET timezone = 'Europe/Oslo'; SET datestyle = 'SQL, DMY'; SET bytea_output = escape"},
	},
	"mariadb": {
		testenv.StartMariaDB, "`a\"``b`", "?, ?",
		map[string][]any{
			"varchar(40) character set utf8mb4 collate utf8mb4_bin": append([]any{"\x00"}, hostileKeys...), "varchar(9) character set latin1": {"é", "'", "x"},
			"bigint unsigned": {"18446744073709551614", "18446744073709551615"}, "decimal(30,2)": {"12345678901234567890.01", "12345678901234567890.02", "-1"},
			"varbinary(9)": {[]byte{}, []byte{0}, []byte(`\'`), []byte{0xbf, '\''}}, "enum('2', '1', '?')": {"1", "2", "?"}, "date": {"2020-01-02", "2020-02-01"},
			"datetime(6)": {"2020-01-02 03:04:05.000006", "2020-01-02 03:04:05"}, "timestamp(6)": {"2020-01-02 03:04:05.000006", "2020-01-02 03:04:05"},
		},
		[]string{"SET sql_mode = ''", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES,EMPTY_STRING_IS_NULL', time_zone = '+09:00', NAMES gbk"},
	},
}

// Each key's filter must find that row and no other, also when it is joined with AND, as the connector does.
func TestASignalsFilterFindsJustItsRows(t *testing.T) {
	if len(testenv.Databases()) == 0 {
		t.Skip("needs a database server: set TEST_DATABASES")
	}
	for _, kind := range testenv.Databases() {
		t.Run(kind, func(t *testing.T) {
			server := signalServers[kind]
			db, err := server.start()
			sourcetest.Must(t, err)
			defer db.Close()
			session, err := db.DB.Conn(t.Context())
			sourcetest.Must(t, err)
			defer session.Close()
			for columnType, keys := range server.keys {
				t.Run(columnType, func(t *testing.T) {
					server.fill(t, db.DB, columnType, keys)
					server.tryFilters(t, db.URL, session, []string{"a\"`b"})
					server.tryFilters(t, db.URL, session, []string{"a\"`b", "n"})
				})
			}
		})
	}
}

func (s signalServer) fill(t *testing.T, db *sql.DB, columnType string, keys []any) {
	for _, statement := range []string{"DROP TABLE IF EXISTS k", fmt.Sprintf("CREATE TABLE k (%s %s, n int primary key)", s.name, columnType)} {
		_, err := db.Exec(statement)
		sourcetest.Must(t, err)
	}
	for n, key := range keys {
		// The comment keeps the driver from reusing the statement of another type.
		_, err := db.Exec("INSERT INTO k VALUES ("+s.parameters+") -- "+strings.Fields(columnType)[0], key, n)
		sourcetest.Must(t, err)
	}
}

func (s signalServer) tryFilters(t *testing.T, url string, session *sql.Conn, key []string) {
	location := schemes.Parse(url, "")
	src, err := schemes.Open(t.Context(), source.Config{Location: location, Table: "k", Key: key, Timeout: time.Minute})
	sourcetest.Must(t, err)
	defer src.Close()
	var rows [][][]byte
	var numbers []string
	sourcetest.Must(t, src.Scan(t.Context(), func(row source.Row) error {
		cells := [][]byte{slices.Clone(row.Cells[0]), slices.Clone(row.Cells[1])}
		rows, numbers = append(rows, cells[:len(key)]), append(numbers, string(cells[1]))
		return nil
	}))
	finds := func(also string, rows [][][]byte, want []string) {
		_, value, err := debezium.Signal(contract.Signal{Table: "k"}, location.Kind, src.Columns()[:len(key)], rows)
		sourcetest.Must(t, err)
		var signal struct {
			Data struct {
				Conditions []struct{ Filter string } `json:"additional-conditions"`
			}
		}
		sourcetest.Must(t, json.Unmarshal(value, &signal))
		query := "SELECT n FROM k WHERE " + also + " AND " + signal.Data.Conditions[0].Filter + " ORDER BY n"
		if got := firstColumn(t, session, query); !slices.Equal(got, want) {
			t.Errorf("%s\nfound %v, not %v", query, got, want)
		}
	}
	for _, settings := range s.sessions {
		_, err := session.ExecContext(t.Context(), settings)
		sourcetest.Must(t, err)
		for i := range rows {
			finds("n >= 0", rows[i:i+1], numbers[i:i+1])
		}
		finds("n >= 0", rows, numbers)
		finds("n = 0", rows, []string{"0"})
	}
}

func firstColumn(t *testing.T, session *sql.Conn, query string) (all []string) {
	rows, err := session.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	for rows.Next() {
		var cell string
		sourcetest.Must(t, rows.Scan(&cell))
		all = append(all, cell)
	}
	sourcetest.Must(t, rows.Err())
	return all
}
