package schemes

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/topicguard/topicguard/internal/source"
)

// Settings last for one transaction, so that none leaks to other clients of a pooler.
const postgresBegin = `BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY; SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'iso_8601'; SET LOCAL bytea_output = 'hex';
SET LOCAL extra_float_digits = 3`

const postgresTables = `SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid)::int
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema')`

func postgresEngine(c source.Config) (*engine, error) {
	config, err := pgconn.ParseConfig(c.Location.URL)
	if err != nil {
		return nil, source.ErrBadURL // err quotes the URL
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "topicguard")
	begin := postgresBegin
	if c.Table != "" {
		begin += "; SET LOCAL row_security = off" // a policy that would hide rows is then an error
	}
	return &engine{
		name:     "PostgreSQL at " + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))),
		user:     config.User,
		syntax:   postgresSyntax,
		tables:   postgresTables,
		isNull:   "NOT (%s IS NOT NULL)",
		classify: classifyPostgres,
		replica:  func() replicaProbe { return new(standby).probe },
		connect: func(ctx context.Context) (conn, error) {
			c, err := pgconn.ConnectConfig(ctx, config)
			return &postgresConn{c, begin}, err
		},
	}, nil
}

func classifyPostgres(err error) *fault {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if connecting, ok := errors.AsType[*pgconn.ConnectError](err); ok {
			err = connecting.Unwrap() // its own text names the user
		}
		return &fault{cause: lost, text: err.Error()}
	}
	f := &fault{code: "SQLSTATE " + server.Code, text: server.Message}
	is := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(server.Code, prefix) {
				return true
			}
		}
		return false
	}
	switch {
	case is("28", "42501", "25006"):
		f.cause = denied
	case is("08", "40", "53", "55P03", "57"):
		f.cause = lost
	case is("42", "0A", "3D", "3F"):
		f.cause = wrongSQL
	case is("22"):
		f.cause = wrongValue
	}
	return f
}

type postgresConn struct {
	pg    *pgconn.PgConn
	begin string
}

// A postgresValue is a parameter. Its type is stated, so that the server need not guess.
type postgresValue struct {
	oid  uint32
	text string
}

func (c *postgresConn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.pg.Close(ctx) // nothing was written
}

func (c *postgresConn) readOnly(ctx context.Context, work func() error) error {
	if err := c.pg.Exec(ctx, c.begin).Close(); err != nil {
		return err
	}
	err := work()
	return cmp.Or(err, c.pg.Exec(ctx, "ROLLBACK").Close())
}

// describe does not run the statement, which would need the right to read every column.
func (c *postgresConn) describe(ctx context.Context, sql string, _ table) ([]field, error) {
	var described *pgconn.StatementDescription
	err := c.readOnly(ctx, func() (err error) {
		described, err = c.pg.Prepare(ctx, "", sql, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	fields := make([]field, len(described.Fields))
	for i, column := range described.Fields {
		if fields[i], err = c.field(ctx, column.DataTypeOID); err != nil {
			return nil, err
		}
		fields[i].name = column.Name
		if fields[i].sent, err = c.sentAs(ctx, column); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (c *postgresConn) query(ctx context.Context, sql string, args []any, fn func(result) error) error {
	values, oids := make([][]byte, len(args)), make([]uint32, len(args))
	for i, arg := range args {
		v := arg.(postgresValue)
		values[i], oids[i] = []byte(v.text), v.oid
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return c.readOnly(ctx, func() (err error) {
		rows, row := c.pg.ExecParams(ctx, sql, values, oids, nil, nil), new(postgresRow)
		for err == nil && rows.NextRow() {
			*row = rows.Values()
			err = fn(row)
		}
		if err != nil {
			cancel() // or Close would read all the other rows
		}
		_, ended := rows.Close()
		return cmp.Or(err, ended)
	})
}

type postgresRow [][]byte

func (r postgresRow) text(i int) string { return string(r[i]) }

func (r postgresRow) value(i int, f *field) any {
	if r[i] == nil {
		return nil
	}
	return f.cursorValue(r[i])
}

func (r postgresRow) appendCell(dst []byte, i int, f *field) []byte {
	if r[i] == nil {
		return append(dst, "null"...)
	}
	return f.encode(dst, r[i])
}
