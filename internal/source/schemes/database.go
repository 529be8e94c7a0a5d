package schemes

import (
	"context"
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

type database struct {
	*session
	selection
	table  table  // zero for a query
	from   string // the quoted table, or the query
	where  string
	fields []field // one for each column
	key    []field
}

func openDatabase(ctx context.Context, c source.Config, newEngine func(source.Config) (*engine, error)) (source.Source, error) {
	e, err := newEngine(c)
	if err != nil {
		return nil, err
	}
	d := &database{session: newSession(e, c.Timeout)}
	err = d.takeSQL(c)
	if err == nil {
		err = d.inspect(ctx, c)
	}
	if err != nil {
		_ = d.Close()
		return nil, e.atOpen(err)
	}
	return d, nil
}

func (d *database) takeSQL(c source.Config) (err error) {
	switch {
	case c.Table != "" && c.Query != "":
		return mistake.Errorf("the source has both a table and a query; keep one")
	case c.Table == "" && c.Query == "":
		return mistake.Errorf("a database source needs a table or a query")
	case c.Query != "" && c.Where != "":
		return mistake.Errorf("the source's where goes with a table; put the condition in the query")
	case c.Query != "":
		d.from, err = d.enclose("query", c.Query)
		d.from += " AS source_query"
	case strings.TrimSpace(c.Where) != "":
		d.where, err = d.enclose("where", c.Where)
	}
	return err
}

// inspect finds the table and the columns, and tries the statements that will be run.
func (d *database) inspect(ctx context.Context, c source.Config) (err error) {
	place := "the source's query"
	if c.Table != "" {
		if d.table, err = d.findTable(ctx, c.Table); err != nil {
			return err
		}
		d.from, place = d.quoteTable(d.table), fmt.Sprintf("table %q", c.Table)
	}
	var all []field
	err = d.do(ctx, func(ctx context.Context, a *attempt) (err error) {
		all, err = a.describe(ctx, "SELECT * FROM "+d.from+" LIMIT 0", d.table)
		return err
	})
	if err != nil {
		return err
	}
	if err := d.takeFields(c, all, place); err != nil {
		return err
	}
	return d.rehearse(ctx)
}

func (d *database) takeFields(c source.Config, all []field, place string) (err error) {
	names := make([]string, len(all))
	for i, f := range all {
		names[i] = f.name
	}
	if d.selection, err = choose(c, names, place, decode.Exact); err != nil {
		return err
	}
	for i, at := range d.places {
		d.fields, d.columns[i].Kind, d.columns[i].Type = append(d.fields, all[at]), all[at].kind, all[at].sent
	}
	d.key = d.fields[:len(c.Key)]
	for _, f := range d.key {
		if f.bind == nil {
			return mistake.Errorf("the key column %q is an array or JSON; use a query that selects it as text", f.name)
		}
	}
	return nil
}

// rehearse makes a wrong where, or a key that cannot be compared, fail before a long replay.
func (d *database) rehearse(ctx context.Context) error {
	s := d.selectRows()
	for i := range d.key {
		if f := &d.key[i]; f.sample != "" {
			s.and(s.among(f, f.bind(f.sample)))
		}
	}
	if d.table.name != "" {
		s.tail = " ORDER BY " + d.list(d.key, nil)
	}
	return d.dryRun(ctx, s)
}

func (d *database) dryRun(ctx context.Context, s *statement) error {
	return d.do(ctx, func(ctx context.Context, a *attempt) error {
		return a.query(ctx, s.String()+" LIMIT 0", s.args, func(result) error { return nil })
	})
}

func (d *database) findTable(ctx context.Context, want string) (table, error) {
	var rows [][]string
	err := d.do(ctx, func(ctx context.Context, a *attempt) (err error) {
		rows, err = texts(ctx, a, 3, d.tables)
		return err
	})
	if err != nil {
		return table{}, err
	}
	var names []string
	var tables []table
	for _, row := range rows {
		t := table{row[0], row[1]}
		if row[2] == "1" {
			names, tables = append(names, t.name), append(tables, t)
		}
		names, tables = append(names, t.schema+"."+t.name), append(tables, t)
	}
	switch found := matches(want, names); len(found) {
	case 0:
		return table{}, d.noTable(ctx, want, names, tables)
	case 1:
		return tables[found[0]], nil
	default:
		return table{}, mistake.Errorf("%s: table %q could be %q or %q", d.name, want, names[found[0]], names[found[1]])
	}
}

func (d *database) noTable(ctx context.Context, want string, names []string, tables []table) error {
	t := table{name: want}
	if schema, name, ok := strings.Cut(want, "."); ok {
		t = table{schema, name}
	}
	// MySQL does not list a table that the user may not read.
	if err := d.dryRun(ctx, &statement{head: "SELECT 1 FROM " + d.quoteTable(t)}); causeOf(err) == denied {
		return fmt.Errorf("%w; or there is no such table%s", err, phrase.Suggest(want, names))
	}
	for i, other := range tables {
		if strings.EqualFold(other.name, want) {
			return mistake.Errorf("%s has no table %q; did you mean %q?", d.name, want, names[i])
		}
	}
	return mistake.Errorf("%s has no table %q%s", d.name, want, phrase.Suggest(want, names))
}
