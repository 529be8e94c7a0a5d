package schemes

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// A driverConn uses a database/sql driver directly, to avoid a copy of every
// value and a pool that would reconnect without the session's settings.
type driverConn struct{ driver.Conn }

func (c driverConn) close() { _ = c.Close() } // nothing was written

// open always prepares, since MySQL's text protocol rounds floats.
func (c driverConn) open(ctx context.Context, sql string, args []any, use func(driver.Rows) error) error {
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

func (c driverConn) query(ctx context.Context, sql string, args []any, fn func(result) error) error {
	return c.open(ctx, sql, args, func(rows driver.Rows) error { return eachRow(rows, fn) })
}

func eachRow(rows driver.Rows, fn func(result) error) error {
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

// fields describes each column by its type's name.
func (c driverConn) fields(ctx context.Context, sql string, of func(rows driver.Rows, i int, typeName string) field) (fields []field, err error) {
	err = c.open(ctx, sql, nil, func(rows driver.Rows) error {
		types, ok := rows.(driver.RowsColumnTypeDatabaseTypeName)
		if !ok {
			return errors.New("the driver does not tell column types")
		}
		for i, name := range rows.Columns() {
			f := of(rows, i, types.ColumnTypeDatabaseTypeName(i))
			f.name = name
			fields = append(fields, f)
		}
		return nil
	})
	return fields, err
}

type driverRow []driver.Value

func (r driverRow) appendCell(dst []byte, i int, f *field) []byte {
	switch v := r[i].(type) {
	case nil:
		return append(dst, "null"...)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float32:
		return appendFloat(dst, float64(v), 32)
	case float64:
		return appendFloat(dst, v, 64)
	case string:
		return appendString(dst, v)
	case []byte:
		return f.encode(dst, v)
	}
	return appendString(dst, r.text(i))
}

func (r driverRow) value(i int, f *field) any {
	switch v := r[i].(type) {
	case float32:
		return float64(v)
	case []byte:
		return f.cursorValue(v)
	}
	return r[i]
}

func (r driverRow) text(i int) string {
	switch v := r[i].(type) {
	case nil:
		return ""
	case []byte:
		return string(v)
	}
	return fmt.Sprint(r[i])
}
