package sqldb

import (
	"context"

	"github.com/topicguard/topicguard/internal/source"
)

const (
	FirstChunkRows = firstChunkRows
	MaxChunkRows   = maxChunkRows
	QueryHold      = queryHold
)

// EngineOf returns the engine of an open database, for a test to change.
func EngineOf(d source.Database) *Engine { return d.(*database).Engine }

// SetCursor replaces the format in which a database reads its first key column as a cursor.
func SetCursor(d source.Database, format string) { d.(*database).key[0].Cursor = format }

// Exec runs any statement on a database's own connection.
func Exec(ctx context.Context, d source.Database, sql string) error {
	return d.(*database).do(ctx, func(ctx context.Context, a *attempt) error { return a.Query(ctx, sql, nil, nil) })
}
