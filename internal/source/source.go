// Package source reads the truth that a state topic is compared with: a table, a query or a file.
package source

import (
	"context"
	"time"

	"github.com/topicguard/topicguard/internal/record/decode"
)

// A Config names a source.
type Config struct {
	// URL is postgres://, postgresql://, mysql://, mariadb://, sqlite:PATH, or the
	// path of a .csv, .tsv, .jsonl or .ndjson file. It may hold a password.
	URL string
	// Dir is where a relative path starts.
	Dir string
	// A database takes Table, with an optional Where, or else Query.
	Table, Where, Query string
	// Key names the key's columns.
	Key []string
	// Values names the other columns to read. Nil takes all that are not in Key.
	Values []string
	// Timeout is how long to keep trying a database that does not answer.
	Timeout time.Duration
}

// A Row is valid only during the call that it is passed to.
type Row struct {
	// Number is the line in a file, or the place in a scan, from 1. It is 0 in a lookup.
	Number int64
	// Cells has a JSON text for each column; nil where a JSON Lines row lacks the field.
	Cells [][]byte
}

// A Source is an open source. Nothing that it does can write.
type Source interface {
	// Columns returns the key's columns in the order of Config.Key, then the others.
	Columns() []decode.Column
	// Scan passes on every row, duplicates and null keys included. It returns fn's error as it is.
	Scan(ctx context.Context, fn func(Row) error) error
	Close() error
}

// A Database is a source that changes, and can be asked about single keys.
type Database interface {
	Source
	// Lookup passes on the rows with some keys, each row once. A key has the text of
	// each of its cells, without quotes. It may pass on other rows too, never fewer.
	Lookup(ctx context.Context, keys [][]string, fn func(Row) error) error
	// CatchUp waits until a replica has all that its primary had when it was called.
	CatchUp(ctx context.Context) error
}
