package sqldb

import (
	"reflect"
	"strconv"
	"strings"
)

// A statement is a SELECT being put together. Conditions must be added in the
// order in which they were made, since most dialects bind by position.
type statement struct {
	*Engine
	head, tail string
	conditions []string
	args       []any
}

func (d *database) selectRows() *statement {
	return d.selectList(d.list(d.fields, func(f Field) string { return f.Selected }))
}

func (d *database) selectList(list string) *statement {
	s := &statement{Engine: d.Engine, head: "SELECT " + list + " FROM " + d.from}
	if d.where != "" {
		s.and(d.where)
	}
	return s
}

// list writes the names of fields, each within its format.
func (e *Engine) list(fields []Field, format func(Field) string) string {
	items := make([]string, len(fields))
	for i, f := range fields {
		items[i] = e.quote(f.Name)
		if format != nil {
			items[i] = wrap(format(f), items[i])
		}
	}
	return strings.Join(items, ", ")
}

func (s *statement) String() string {
	if len(s.conditions) == 0 {
		return s.head + s.tail
	}
	return s.head + " WHERE " + strings.Join(s.conditions, " AND ") + s.tail
}

func (s *statement) and(condition string) { s.conditions = append(s.conditions, condition) }

func (s *statement) bind(f *Field, value any) string {
	s.args = append(s.args, value)
	if s.Numbered {
		return wrap(f.Parameter, "$"+strconv.Itoa(len(s.args)))
	}
	return wrap(f.Parameter, "?")
}

func (s *statement) compare(f *Field, operator string, value any) string {
	return s.quote(f.Name) + " " + operator + " " + s.bind(f, value)
}

func (s *statement) among(f *Field, values []any) string {
	marks := make([]string, len(values))
	for i, v := range values {
		marks[i] = s.bind(f, v)
	}
	return s.quote(f.Name) + " IN (" + strings.Join(marks, ", ") + ")"
}

// within keeps the keys after low, up to and including high. Nil is no bound.
func (s *statement) within(key []Field, low, high []any) {
	for _, f := range key {
		s.and(s.quote(f.Name) + " IS NOT NULL")
	}
	// PostgreSQL stops an index scan only on the first column of a row comparison.
	for low != nil && high != nil && len(key) > 1 && reflect.DeepEqual(low[0], high[0]) {
		s.and(s.compare(&key[0], "=", low[0]))
		key, low, high = key[1:], low[1:], high[1:]
	}
	if low != nil {
		s.and(s.compareKey(key, ">", low))
	}
	if high != nil {
		s.and(s.compareKey(key, "<=", high))
	}
}

func (s *statement) compareKey(key []Field, operator string, values []any) string {
	if len(key) == 1 {
		return s.compare(&key[0], operator, values[0])
	}
	if s.Expand {
		return "(" + s.compare(&key[0], operator[:1], values[0]) + " OR " + s.compare(&key[0], "=", values[0]) +
			" AND " + s.compareKey(key[1:], operator, values[1:]) + ")"
	}
	marks := make([]string, len(key))
	for i := range key {
		marks[i] = s.bind(&key[i], values[i])
	}
	return "(" + s.list(key, nil) + ") " + operator + " (" + strings.Join(marks, ", ") + ")"
}

// withNull keeps the rows that no range holds.
func (s *statement) withNull(key []Field) {
	tests := make([]string, len(key))
	for i, f := range key {
		tests[i] = wrap(s.IsNull, s.quote(f.Name))
	}
	s.and("(" + strings.Join(tests, " OR ") + ")")
}
