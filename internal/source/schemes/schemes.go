// Package schemes has the one table of the kinds of source, and opens a URL through it.
package schemes

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/source/file"
	"github.com/topicguard/topicguard/internal/source/mongo"
	"github.com/topicguard/topicguard/internal/source/mysql"
	"github.com/topicguard/topicguard/internal/source/opensearch"
	"github.com/topicguard/topicguard/internal/source/postgres"
	"github.com/topicguard/topicguard/internal/source/redis"
	"github.com/topicguard/topicguard/internal/source/sqldb"
	"github.com/topicguard/topicguard/internal/source/sqlite"
	"github.com/topicguard/topicguard/internal/source/topic"
)

// A kind is one kind of store.
type kind struct {
	name string
	// forms are the ways to write its URL, with spaces between them: a server as "name://",
	// a path with a prefix as "name:PATH", or a file's extension as ".name". Hints list them.
	forms string
	// aliases are forms that no hint lists.
	aliases string
	// locate recognises a URL that no form describes. It gets the URL, also as a resolved path, and returns Location.Path.
	locate func(url, path string) (string, bool)
	// A kind has open or, if it is a SQL database, sql. Only the latter can be asked for a Presence.
	open func(context.Context, source.Config) (source.Source, error)
	sql  func(source.Config) (*sqldb.Engine, error)
	// files is set where a store has files beside the file or folder at its path. No output may replace them.
	files func(path string) []string
	// records is set for a source of whole records, which needs no key columns.
	records bool
}

var kinds = []kind{
	{name: "postgres", forms: "postgres://", aliases: "postgresql://", sql: postgres.Engine},
	{name: "mysql", forms: "mysql:// mariadb://", sql: mysql.Engine},
	{name: "sqlite", forms: "sqlite:PATH", sql: sqlite.Engine, files: sqlite.Files},
	{name: "redis", forms: "redis://", aliases: "rediss:// valkey:// valkeys://", open: redis.Open},
	{name: "mongodb", forms: "mongodb://", aliases: "mongodb+srv://", open: mongo.Open},
	{name: "opensearch", forms: "opensearch://", aliases: "elasticsearch://", open: opensearch.Open},
	{name: "csv", forms: ".csv", open: file.OpenCSV},
	{name: "tsv", forms: ".tsv", open: file.OpenTSV},
	{name: "jsonl", forms: ".jsonl .ndjson", open: file.OpenJSONLines},
	{name: source.Stdin, locate: file.LocateStdin, open: file.OpenStdin},
	{name: source.Topic, locate: topic.Locate, open: topic.Open, records: true},
	{name: source.Export, locate: export.Locate, open: export.Open, records: true},
}

// kindOf returns the zero kind for an unknown location.
func kindOf(l source.Location) kind {
	for _, k := range kinds {
		if k.name == l.Kind {
			return k
		}
	}
	return kind{}
}

// Open opens a source and finds its columns. What it returns may also be a source.Database or a source.Log.
func Open(ctx context.Context, c source.Config) (source.Source, error) {
	k := kindOf(c.Location)
	if len(c.Key) == 0 && !k.records {
		return nil, mistake.Errorf("the source has no key; name the key's columns")
	}
	if err := checkServer(c.Location); err != nil {
		return nil, err
	}
	switch {
	case k.open != nil:
		return k.open(ctx, c)
	case k.sql != nil:
		return sqldb.Open(ctx, c, k.sql)
	}
	// The URL is not quoted, since it may be a connection string with a password.
	return nil, mistake.Errorf("the source's url is of no known kind; %s", hint())
}

// HasTables reports whether a source is a SQL database.
func HasTables(l source.Location) bool { return kindOf(l).sql != nil }

// Tables describes c.Table, or without one each table of a SQL database for which wanted is true.
func Tables(ctx context.Context, c source.Config, wanted func(source.Table) bool) ([]source.Table, error) {
	if err := checkServer(c.Location); err != nil {
		return nil, err
	}
	if !HasTables(c.Location) {
		return nil, mistake.Errorf("only a SQL database has tables: use postgres://, mysql:// or sqlite:PATH")
	}
	return sqldb.Tables(ctx, c, kindOf(c.Location).sql, wanted)
}

// OpenPresence takes c's query, in which $1 stands for the key, and tries it.
func OpenPresence(ctx context.Context, c source.Config, key string) (source.Presence, error) {
	if err := checkServer(c.Location); err != nil {
		return nil, err
	}
	if k := kindOf(c.Location); k.sql != nil {
		return sqldb.OpenPresence(ctx, c, k.sql, key)
	}
	var forms []string
	for _, k := range kinds {
		if k.sql != nil {
			forms = append(forms, strings.Fields(k.forms)[0])
		}
	}
	// A probe asks over HTTP itself.
	return nil, mistake.Errorf("the url is of no known kind; use %s, http:// or https://", strings.Join(forms, ", "))
}

// Files returns the files that a source may consist of.
func Files(l source.Location) []string {
	if k := kindOf(l); k.files != nil {
		return k.files(l.Path)
	}
	if l.Path == "" {
		return certificates(l.URL)
	}
	if l.Kind == source.Topic || l.Kind == source.Stdin {
		return nil
	}
	// A store may be a folder. What cannot be listed cannot be read as the source either.
	files := []string{l.Path}
	_ = fs.WalkDir(os.DirFS(l.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, filepath.Join(l.Path, name))
		}
		return nil
	})
	return files
}
