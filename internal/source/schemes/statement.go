package schemes

import (
	"slices"
	"strconv"
	"strings"
)

// A statement is a SELECT being put together. Conditions must be added in the
// order in which they were made, since most dialects bind by position.
type statement struct {
	*engine
	head, tail string
	conditions []string
	args       []any
}

func (d *database) selectRows() *statement {
	return d.selectList(d.list(d.fields, func(f field) string { return f.selected }))
}

func (d *database) selectList(list string) *statement {
	s := &statement{engine: d.engine, head: "SELECT " + list + " FROM " + d.from}
	if d.where != "" {
		s.and(d.where)
	}
	return s
}

// list writes the names of fields, each within its format.
func (e *engine) list(fields []field, format func(field) string) string {
	items := make([]string, len(fields))
	for i, f := range fields {
		if items[i] = e.quote(f.name); format != nil {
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

func (s *statement) bind(f *field, value any) string {
	s.args = append(s.args, value)
	if s.numbered {
		return wrap(f.parameter, "$"+strconv.Itoa(len(s.args)))
	}
	return wrap(f.parameter, "?")
}

func (s *statement) compare(f *field, operator string, value any) string {
	return s.quote(f.name) + " " + operator + " " + s.bind(f, value)
}

func (s *statement) among(f *field, values []any) string {
	marks := make([]string, len(values))
	for i, v := range values {
		marks[i] = s.bind(f, v)
	}
	return s.quote(f.name) + " IN (" + strings.Join(marks, ", ") + ")"
}

// within keeps the keys after low, up to and including high. Nil is no bound.
func (s *statement) within(key []field, low, high []any) {
	for _, f := range key {
		s.and(s.quote(f.name) + " IS NOT NULL")
	}
	// PostgreSQL stops an index scan only on the first column of a row comparison.
	for low != nil && high != nil && len(key) > 1 && same(low[0], high[0]) {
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

func (s *statement) compareKey(key []field, operator string, values []any) string {
	if len(key) == 1 {
		return s.compare(&key[0], operator, values[0])
	}
	if s.expand {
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
func (s *statement) withNull(key []field) {
	tests := make([]string, len(key))
	for i, f := range key {
		tests[i] = wrap(s.isNull, s.quote(f.name))
	}
	s.and("(" + strings.Join(tests, " OR ") + ")")
}

func same(a, b any) bool {
	if x, ok := a.([]byte); ok {
		y, ok := b.([]byte)
		return ok && slices.Equal(x, y)
	}
	return a == b
}
