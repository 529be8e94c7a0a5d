package schemes

import (
	"context"
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/model/logical"
	"github.com/topicguard/topicguard/internal/record/decode"
)

// An engine is what differs between kinds of database.
type engine struct {
	name string // for messages, so it holds no user info
	user string // kept out of messages
	syntax
	// tables lists each table's schema and name, and 1 if the name alone reaches it.
	tables string
	// isNull is a format for the exact opposite of IS NOT NULL.
	isNull string
	// expand is set where (a, b) > (1, 2) would not use an index.
	expand  bool
	connect func(context.Context) (conn, error)
	// classify explains a driver's error.
	classify func(error) *fault
	// replica returns a fresh probe of replication. It is nil if there is no such thing.
	replica func() replicaProbe
}

// A conn is one read-only connection.
type conn interface {
	// describe returns the columns of a SELECT that gives no rows, and the table it reads, if known.
	describe(ctx context.Context, sql string, from table) ([]field, error)
	query(ctx context.Context, sql string, args []any, fn func(result) error) error
	close()
}

// A result is a row as a driver gave it. It is valid only during the call that it is passed to.
type result interface {
	appendCell(dst []byte, i int, f *field) []byte
	// value returns a copy of a value that, when bound, is exactly that value again.
	value(i int, f *field) any
	// text returns "" for NULL.
	text(i int) string
}

// A field is a column, and how values go out of it and into comparisons with it.
type field struct {
	name   string
	kind   decode.Kind
	sent   *logical.Type // how Debezium encodes it
	encode encoder
	// bind returns the values that a cell's text may stand for. It is nil if the column cannot be a key.
	bind func(text string) []any
	// Formats around the column when it is selected, and when it is read as a
	// cursor, and around a parameter compared with it. Empty adds nothing.
	selected, cursor, parameter string
	// cursorValue turns a driver's bytes into a parameter.
	cursorValue func(raw []byte) any
	// sample, if set, is a key that the server must not refuse.
	sample string
}

func wrap(format, text string) string {
	if format == "" {
		return text
	}
	return fmt.Sprintf(format, text)
}

// A table's schema is empty if it is the default one.
type table struct{ schema, name string }

func (e *engine) quote(name string) string {
	return e.identifier + strings.ReplaceAll(name, e.identifier, e.identifier+e.identifier) + e.identifier
}

func (e *engine) quoteTable(t table) string {
	if t.schema == "" {
		return e.quote(t.name)
	}
	return e.quote(t.schema) + "." + e.quote(t.name)
}
