package source

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
)

const urlForms = "use postgres://, mysql://, mariadb://, sqlite:PATH, or the path of a .csv, .tsv, .jsonl or .ndjson file"

var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.:-]{0,30})://`)

// Open opens a source and finds its columns. What it returns for a database is also a Database.
func Open(ctx context.Context, c Config) (Source, error) {
	if len(c.Key) == 0 {
		return nil, mistake.Errorf("the source has no key; name the key's columns")
	}
	if e, err := databaseEngine(c); err != nil {
		return nil, err
	} else if e != nil {
		return openDatabase(ctx, c, e)
	}
	switch strings.ToLower(filepath.Ext(c.URL)) {
	case ".csv":
		return openCSV(c, ",;\t")
	case ".tsv":
		return openCSV(c, "\t,;")
	case ".jsonl", ".ndjson":
		return openJSONLines(ctx, c)
	}
	// It is not quoted, since it may be a connection string with a password.
	return nil, mistake.Errorf("the source's url is of no known kind; %s", urlForms)
}

// databaseEngine returns nil for a url that names no database.
func databaseEngine(c Config) (*engine, error) {
	if path, ok := sqlitePath(c.URL); ok {
		return sqliteEngine(c.path(path)), nil
	}
	if m := schemePrefix.FindStringSubmatch(c.URL); m != nil {
		return serverEngine(strings.ToLower(m[1]), c.URL[len(m[0]):], c)
	}
	return nil, nil
}

var errBadURL = mistake.Errorf("the source's url cannot be read; check its port and options, and percent-encode any of @ / ? # %% in a user name or password")

func serverEngine(scheme, rest string, c Config) (*engine, error) {
	// An unescaped password would be taken for a host, which errors name.
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.Contains(rest[end:], "@") || strings.Count(rest, "@") > 1 {
		return nil, errBadURL
	}
	switch scheme {
	case "postgres", "postgresql":
		return postgresEngine(scheme+"://"+rest, c.Table != "")
	case "mysql", "mariadb":
		return mysqlEngine(scheme + "://" + rest)
	}
	return nil, mistake.Errorf("the source's url has the unknown scheme %q; %s", scheme, urlForms)
}

func (c Config) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Dir, name)
}
