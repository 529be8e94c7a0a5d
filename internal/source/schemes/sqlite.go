package schemes

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

func sqliteEngine(c source.Config) (*engine, error) {
	path := c.Location.Path
	return &engine{
		name:     path,
		syntax:   sqliteSyntax,
		tables:   `SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view')`,
		isNull:   "%s IS NULL",
		classify: classifySQLite,
		connect:  func(context.Context) (conn, error) { return connectSQLite(path) },
	}, nil
}

// sqliteFiles returns a database's file and its logs.
func sqliteFiles(path string) []string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // SQLite keeps its logs beside the file itself
	}
	return []string{path, path + "-wal", path + "-shm", path + "-journal"}
}

func connectSQLite(path string) (conn, error) {
	if strings.Contains(path, "?") && checkFile(path) != nil {
		return nil, mistake.Errorf("sqlite: takes a path and no options") // they may hold a key
	}
	if err := checkFile(path); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=ro&_pragma=busy_timeout(100)&_pragma=query_only(1)"}
	c, err := new(sqlite.Driver).Open(uri.String())
	return sqliteConn{driverConn{c}}, err
}

func classifySQLite(err error) *fault {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		if strings.HasPrefix(err.Error(), "missing ") { // the driver's words for a parameter with no value
			return &fault{cause: wrongSQL, text: err.Error()}
		}
		return &fault{text: err.Error()}
	}
	suffix := " (" + strconv.Itoa(e.Code()) + ")"
	f := &fault{code: "SQLite error " + strconv.Itoa(e.Code()), text: strings.Replace(e.Error(), suffix, "", 1)}
	switch e.Code() & 0xff {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL:
		f.cause = lost
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY:
		f.cause = denied
	case sqlite3.SQLITE_ERROR, sqlite3.SQLITE_NOTADB:
		f.cause = wrongSQL
	case sqlite3.SQLITE_CORRUPT:
		f.code = "" // its message is fixed, so it can be shown
	}
	return f
}

type sqliteConn struct{ driverConn }

func (c sqliteConn) describe(ctx context.Context, sql string, _ table) ([]field, error) {
	return c.fields(ctx, sql, func(_ driver.Rows, _ int, declared string) field {
		// A unary plus hides the declared type, by which the driver would parse dates.
		return field{kind: sqliteKind(declared), encode: appendBase64, bind: sqliteValues, selected: "+%s", cursor: "+%s",
			cursorValue: func(raw []byte) any { return bytes.Clone(raw) }}
	})
}

// sqliteKinds is searched in order for a part of the declared type, as SQLite does for affinity.
var sqliteKinds = []struct {
	part string
	kind decode.Kind
}{
	{"INT", decode.Flag}, {"CHAR", decode.Text}, {"CLOB", decode.Text}, {"TEXT", decode.Text},
	{"BLOB", decode.Bytes}, {"BINARY", decode.Bytes},
	{"REAL", decode.Float64}, {"FLOAT", decode.Float64}, {"DOUBLE", decode.Float64},
	{"DATETIME", decode.Time}, {"TIMESTAMP", decode.Time}, {"DATE", decode.Text}, {"TIME", decode.Text},
	{"UUID", decode.UUID}, {"JSON", decode.Text}, {"NUMERIC", decode.Decimal}, {"DECIMAL", decode.Decimal},
}

func sqliteKind(declared string) decode.Kind {
	for _, k := range sqliteKinds {
		if strings.Contains(declared, k.part) {
			return k.kind
		}
	}
	return decode.Flag
}

// sqliteValues tries every storage class, since any column can hold any of them.
func sqliteValues(text string) []any {
	values := []any{text}
	if n, ok := parseInteger(text); ok && n.IsInt64() {
		values = append(values, n.Int64())
	}
	// A large real's shortest spelling is not the integer that it equals.
	if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(f) && (len(values) == 1 || math.Abs(f) > 1<<53) {
		values = append(values, f)
	}
	if raw, ok := parseBytes(text); ok {
		values = append(values, raw)
	}
	return values
}
