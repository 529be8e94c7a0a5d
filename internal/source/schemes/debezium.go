package schemes

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// A change event without a schema can only be read by how Debezium, left to its defaults, encodes each type of column.

var postgresMeanings = map[string]logical.Meaning{
	"numeric": logical.Numeric, "money": logical.Money, "date": logical.Date, "time": logical.Clock, "timetz": logical.ZonedClock,
	"timestamp": logical.Timestamp, "timestamptz": logical.Timestamp, "interval": logical.Interval, "json": logical.JSON, "jsonb": logical.JSON,
	"hstore": logical.Hstore, "bit": logical.Bits, "varbit": logical.Bits, "bpchar": logical.Padded, "point": logical.Point,
}

const postgresColumnQuery = `SELECT coalesce(e.typname, t.typname), e.oid IS NOT NULL,
EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = $2 AND attnum = $3 AND atthasdef)
FROM pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_type e ON e.typarray = t.oid WHERE t.oid = $1`

func (c *postgresConn) sentAs(ctx context.Context, column pgconn.FieldDescription) (*logical.Type, error) {
	rows, err := texts(ctx, c, 3, postgresColumnQuery, postgresValue{pgtype.OIDOID, fmt.Sprint(column.DataTypeOID)},
		postgresValue{pgtype.OIDOID, fmt.Sprint(column.TableOID)}, postgresValue{pgtype.Int4OID, strconv.Itoa(int(column.TableAttributeNumber))})
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	name, isArray, modifier := rows[0][0], rows[0][1] == "t", int(column.TypeModifier)
	t := &logical.Type{Meaning: postgresMeanings[name]}
	switch {
	case name == "numeric" && modifier >= 0:
		t.Scale = (modifier - 4) & 0xffff // Debezium too takes a negative scale for a large one
	case name == "money":
		t.Scale = 2
	case name == "time", name == "timestamp":
		t.Unit = unitFor(modifier >= 0 && modifier <= 3)
	}
	if isArray {
		t = &logical.Type{Items: t}
	}
	if t.HasDefault = rows[0][2] == "t"; !t.HasDefault && postgresMeanings[name] == logical.Plain {
		return nil, nil
	}
	return t, nil
}

func unitFor(coarse bool) time.Duration {
	if coarse {
		return time.Millisecond
	}
	return time.Microsecond
}

func mysqlSentAs(rows driver.Rows, i int, typeName string) *logical.Type {
	_, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
	return map[string]*logical.Type{
		"DECIMAL": {Meaning: logical.Numeric, Scale: int(scale)}, "UNSIGNED BIGINT": {Meaning: logical.Decimal},
		"DATE": {Meaning: logical.Date}, "TIME": {Meaning: logical.Clock, Unit: time.Microsecond},
		"DATETIME": {Meaning: logical.Timestamp, Unit: unitFor(scale <= 3)}, "TIMESTAMP": {Meaning: logical.Timestamp},
		"JSON": {Meaning: logical.JSON}, "BIT": {Meaning: logical.Bits}, "GEOMETRY": {Meaning: logical.Geometry},
	}[typeName]
}
