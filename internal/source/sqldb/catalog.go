package sqldb

import (
	"context"

	"github.com/topicguard/topicguard/internal/source"
)

// Tables describes c.Table, or without one each table for which wanted is true.
func Tables(ctx context.Context, c source.Config, newEngine func(source.Config) (*Engine, error), wanted func(source.Table) bool) ([]source.Table, error) {
	e, err := newEngine(c)
	if err != nil {
		return nil, err
	}
	d := &database{session: newSession(e, c.Timeout)}
	defer d.Close()
	if c.Table != "" {
		named, err := d.findTable(ctx, c.Table)
		if err != nil {
			return nil, e.atOpen(err)
		}
		wanted = func(t source.Table) bool { return Table{t.Schema, t.Name} == named }
	}
	var tables []source.Table
	err = d.do(ctx, func(ctx context.Context, a *attempt) (err error) {
		tables, err = d.describeTables(ctx, a, wanted)
		return err
	})
	return tables, e.atOpen(err)
}

func (d *database) describeTables(ctx context.Context, c Conn, wanted func(source.Table) bool) (tables []source.Table, _ error) {
	listed, err := Texts(ctx, c, 3, d.Tables)
	if err != nil {
		return nil, err
	}
	keyColumns, err := Texts(ctx, c, 3, d.PrimaryKeys)
	if err != nil {
		return nil, err
	}
	keys := map[Table][]string{}
	for _, row := range keyColumns {
		at := Table{row[0], row[1]}
		keys[at] = append(keys[at], row[2])
	}
	for _, row := range listed {
		at := Table{row[0], row[1]}
		t := source.Table{Schema: at.Schema, Name: at.Name, Bare: row[2] == "1", Key: keys[at]}
		if !wanted(t) {
			continue
		}
		fields, err := c.Describe(ctx, "SELECT * FROM "+d.quoteTable(at)+" LIMIT 0", at)
		if err != nil {
			return nil, err
		}
		for _, f := range fields {
			t.Columns = append(t.Columns, f.Name)
		}
		tables = append(tables, t)
	}
	return tables, nil
}
