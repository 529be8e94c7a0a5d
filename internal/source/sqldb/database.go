// Package sqldb reads a table or a query from any SQL database. An Engine gives it the dialect.
package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

type database struct {
	*session
	tabular.Selection
	table  Table  // zero for a query
	from   string // the quoted table, or the query
	where  string
	fields []Field // one for each column
	key    []Field
	hold   int // the bytes of one statement that are held back
}

// Open returns a source.Database, once it has found the columns and tried its statements.
func Open(ctx context.Context, c source.Config, newEngine func(source.Config) (*Engine, error)) (source.Source, error) {
	e, err := newEngine(c)
	if err != nil {
		return nil, err
	}
	d := &database{session: newSession(e, c.Timeout), hold: int(min(cmp.Or(c.Buffer, chunkHold), chunkHold))}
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
	var all []Field
	err = d.do(ctx, func(ctx context.Context, a *attempt) (err error) {
		all, err = a.Describe(ctx, "SELECT * FROM "+d.from+" LIMIT 0", d.table)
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

func (d *database) takeFields(c source.Config, all []Field, place string) (err error) {
	names := make([]string, len(all))
	for i, f := range all {
		names[i] = f.Name
	}
	if d.Selection, err = tabular.Choose(c, names, place, decode.Exact); err != nil {
		return err
	}
	for i, at := range d.Places {
		d.fields = append(d.fields, all[at])
		d.Chosen[i].Kind, d.Chosen[i].Type = all[at].Kind, all[at].Sent
	}
	d.key = d.fields[:len(c.Key)]
	for _, f := range d.key {
		if f.Bind == nil {
			return mistake.Errorf("the key column %q is an array or JSON; use a query that selects it as text", f.Name)
		}
	}
	return nil
}

// rehearse makes a wrong where, or a key that cannot be compared, fail before a long replay.
func (d *database) rehearse(ctx context.Context) error {
	s := d.selectRows()
	for i := range d.key {
		if f := &d.key[i]; f.Sample != "" {
			s.and(s.among(f, f.Bind(f.Sample)))
		}
	}
	if d.table.Name != "" {
		s.tail = " ORDER BY " + d.list(d.key, nil)
	}
	return d.dryRun(ctx, s)
}

func (d *database) dryRun(ctx context.Context, s *statement) error {
	return d.do(ctx, func(ctx context.Context, a *attempt) error {
		return a.Query(ctx, s.String()+" LIMIT 0", s.args, func(Result) error { return nil })
	})
}

func (d *database) findTable(ctx context.Context, want string) (Table, error) {
	var rows [][]string
	err := d.do(ctx, func(ctx context.Context, a *attempt) (err error) {
		rows, err = Texts(ctx, a, 3, d.Tables)
		return err
	})
	if err != nil {
		return Table{}, err
	}
	var names []string
	var tables []Table
	for _, row := range rows {
		t := Table{row[0], row[1]}
		if row[2] == "1" {
			names, tables = append(names, t.Name), append(tables, t)
		}
		names, tables = append(names, t.Schema+"."+t.Name), append(tables, t)
	}
	switch found := tabular.Matches(want, names); len(found) {
	case 0:
		return Table{}, d.noTable(ctx, want, names, tables)
	case 1:
		return tables[found[0]], nil
	default:
		return Table{}, mistake.Errorf("%s: table %q could be %q or %q", d.Name, want, names[found[0]], names[found[1]])
	}
}

func (d *database) noTable(ctx context.Context, want string, names []string, tables []Table) error {
	t := Table{Name: want}
	if schema, name, ok := strings.Cut(want, "."); ok {
		t = Table{schema, name}
	}
	// MySQL does not list a table that the user may not read.
	if err := d.dryRun(ctx, &statement{head: "SELECT 1 FROM " + d.quoteTable(t)}); causeOf(err) == Denied {
		return fmt.Errorf("%w; or there is no such table%s", err, phrase.Suggest(want, names))
	}
	for i, other := range tables {
		if strings.EqualFold(other.Name, want) {
			return mistake.Errorf("%s has no table %q; did you mean %q?", d.Name, want, names[i])
		}
	}
	return mistake.Errorf("%s has no table %q%s", d.Name, want, phrase.Suggest(want, names))
}
