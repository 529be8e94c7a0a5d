// Package sqlite is the dialect of SQLite for package sqldb.
package sqlite

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/file"
	"github.com/topicguard/topicguard/internal/source/sqldb"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

var syntax = sqldb.Syntax{
	Identifier: "`", // SQLite takes an unknown name in double quotes for a string, but not one in backticks
	Comment:    regexp.MustCompile(`(?s)^(--[^\n]*|/\*.*?\*/)`),
	Token:      regexp.MustCompile(`^(\[[^\]]*\]|` + "`[^`]*`|" + sqldb.PlainTokens + `)`),
}

// Engine returns the engine for a file. It does not open it.
func Engine(c source.Config) (*sqldb.Engine, error) {
	path := c.Location.Path
	return &sqldb.Engine{
		Name:        path,
		Syntax:      syntax,
		Tables:      `SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view')`,
		PrimaryKeys: `SELECT 'main', t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.pk > 0 ORDER BY c.pk`,
		IsNull:      "%s IS NULL",
		Classify:    classify,
		Connect:     func(context.Context) (sqldb.Conn, error) { return connect(path) },
	}, nil
}

// Files returns a database's file and its logs.
func Files(path string) []string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // SQLite keeps its logs beside the file itself
	}
	return []string{path, path + "-wal", path + "-shm", path + "-journal"}
}

func connect(path string) (sqldb.Conn, error) {
	if strings.Contains(path, "?") && file.Check(path) != nil {
		return nil, mistake.Errorf("sqlite: takes a path and no options") // they may hold a key
	}
	if err := file.Check(path); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=ro&_pragma=busy_timeout(100)&_pragma=query_only(1)"}
	c, err := new(sqlite.Driver).Open(uri.String())
	return conn{sqldb.DriverConn{Conn: c}}, err
}

func classify(err error) *sqldb.Fault {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		if strings.HasPrefix(err.Error(), "missing ") { // the driver's words for a parameter with no value
			return &sqldb.Fault{Cause: sqldb.WrongSQL, Text: err.Error()}
		}
		return &sqldb.Fault{Text: err.Error()}
	}
	suffix := " (" + strconv.Itoa(e.Code()) + ")"
	f := &sqldb.Fault{Code: "SQLite error " + strconv.Itoa(e.Code()), Text: strings.Replace(e.Error(), suffix, "", 1)}
	switch e.Code() & 0xff {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL:
		f.Cause = sqldb.Lost
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY:
		f.Cause = sqldb.Denied
	case sqlite3.SQLITE_ERROR, sqlite3.SQLITE_NOTADB:
		f.Cause = sqldb.WrongSQL
	case sqlite3.SQLITE_CORRUPT:
		f.Code = "" // its message is fixed, so it can be shown
	}
	return f
}

type conn struct{ sqldb.DriverConn }

func (c conn) Describe(ctx context.Context, sql string, _ sqldb.Table) ([]sqldb.Field, error) {
	return c.Fields(ctx, sql, func(_ driver.Rows, _ int, declared string) sqldb.Field {
		// A unary plus hides the declared type, by which the driver would parse dates.
		return sqldb.Field{Kind: kindOf(declared), Encode: tabular.AppendBase64, Bind: bindAny, Selected: "+%s", Cursor: "+%s",
			CursorValue: func(raw []byte) any { return bytes.Clone(raw) }}
	})
}

// kinds is searched in order for a part of the declared type, as SQLite does for affinity.
var kinds = []struct {
	part string
	kind decode.Kind
}{
	{"INT", decode.Flag}, {"CHAR", decode.Text}, {"CLOB", decode.Text}, {"TEXT", decode.Text},
	{"BLOB", decode.Bytes}, {"BINARY", decode.Bytes},
	{"REAL", decode.Float64}, {"FLOAT", decode.Float64}, {"DOUBLE", decode.Float64},
	{"DATETIME", decode.Time}, {"TIMESTAMP", decode.Time}, {"DATE", decode.Text}, {"TIME", decode.Text},
	{"UUID", decode.UUID}, {"JSON", decode.Text}, {"NUMERIC", decode.Decimal}, {"DECIMAL", decode.Decimal},
}

func kindOf(declared string) decode.Kind {
	for _, k := range kinds {
		if strings.Contains(declared, k.part) {
			return k.kind
		}
	}
	return decode.Flag
}

// bindAny tries every storage class, since any column can hold any of them.
func bindAny(text string) []any {
	values := []any{text}
	if n, ok := sqldb.ParseInteger(text); ok && n.IsInt64() {
		values = append(values, n.Int64())
	}
	// A large real's shortest spelling is not the integer that it equals.
	if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(f) && (len(values) == 1 || math.Abs(f) > 1<<53) {
		values = append(values, f)
	}
	if raw, ok := sqldb.ParseBytes(text); ok {
		values = append(values, raw)
	}
	return values
}
