package sqldb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"strconv"

	"github.com/topicguard/topicguard/internal/source/tabular"
)

// A DriverConn uses a database/sql driver directly, to avoid a copy of every
// value and a pool that would reconnect without the session's settings.
type DriverConn struct{ driver.Conn }

// Disconnect closes the connection.
func (c DriverConn) Disconnect() { _ = c.Close() } // nothing was written

// open always prepares, since MySQL's text protocol rounds floats.
func (c DriverConn) open(ctx context.Context, sql string, args []any, use func(driver.Rows) error) error {
	prepared, err := c.Conn.(driver.ConnPrepareContext).PrepareContext(ctx, sql)
	if err != nil {
		return err
	}
	defer prepared.Close()
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	rows, err := prepared.(driver.StmtQueryContext).QueryContext(ctx, named)
	if err != nil {
		return err
	}
	defer rows.Close()
	return use(rows)
}

// Query passes on each row of a statement.
func (c DriverConn) Query(ctx context.Context, sql string, args []any, fn func(Result) error) error {
	return c.open(ctx, sql, args, func(rows driver.Rows) error { return EachRow(rows, fn) })
}

// EachRow passes on each row, and returns fn's error as it is.
func EachRow(rows driver.Rows, fn func(Result) error) error {
	row := make(driverRow, len(rows.Columns()))
	for {
		// Only io.EOF itself is the end; an error that wraps it is a broken connection.
		if err := rows.Next(row); err == io.EOF { //nolint:errorlint // see above
			return nil
		} else if err != nil {
			return err
		}
		if err := fn(&row); err != nil {
			return err
		}
	}
}

// Fields describes each column by its type's name.
func (c DriverConn) Fields(ctx context.Context, sql string, of func(rows driver.Rows, i int, typeName string) Field) (fields []Field, err error) {
	err = c.open(ctx, sql, nil, func(rows driver.Rows) error {
		types := rows.(driver.RowsColumnTypeDatabaseTypeName)
		for i, name := range rows.Columns() {
			f := of(rows, i, types.ColumnTypeDatabaseTypeName(i))
			f.Name = name
			fields = append(fields, f)
		}
		return nil
	})
	return fields, err
}

type driverRow []driver.Value

func (r driverRow) AppendCell(dst []byte, i int, f *Field) []byte {
	switch v := r[i].(type) {
	case nil:
		return append(dst, "null"...)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float32:
		return tabular.AppendFloat(dst, float64(v), 32)
	case float64:
		return tabular.AppendFloat(dst, v, 64)
	case string:
		return tabular.AppendString(dst, v)
	case []byte:
		return f.Encode(dst, v)
	}
	return tabular.AppendString(dst, r.Text(i))
}

func (r driverRow) Value(i int, f *Field) any {
	switch v := r[i].(type) {
	case float32:
		return float64(v)
	case []byte:
		return f.CursorValue(v)
	}
	return r[i]
}

func (r driverRow) Text(i int) string {
	switch v := r[i].(type) {
	case nil:
		return ""
	case []byte:
		return string(v)
	}
	return fmt.Sprint(r[i])
}
