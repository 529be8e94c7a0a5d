// Package document reads a store without a schema as a table, whose columns are its documents' top-level fields.
package document

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

// maxFields stops a store whose field names are data.
const maxFields = 4096

// A Field is one top-level field of a document.
type Field struct {
	Name string
	JSON []byte
	Kind decode.Kind
}

// A Visit takes one document, which is valid only during the call.
type Visit func([]Field) error

// A Table has the columns that a Config asks for.
type Table struct {
	tabular.Selection
	place string
	all   bool           // whether every field is wanted
	known map[string]int // each field's place in names
}

var errLearned = errors.New("all wanted fields were seen")

// Learn finds the columns in a place, such as `collection "users"`. Any document may bring a new field,
// so it reads them all, unless the Config names its columns and it has seen each of those.
func Learn(ctx context.Context, c source.Config, place string, scan func(context.Context, Visit) error) (*Table, error) {
	t := &Table{place: place, all: c.Values == nil, known: map[string]int{}}
	wanted := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Key, c.Values))))
	var names []string
	kinds := map[string]decode.Kind{}
	isUnseen := func(name string) bool {
		_, seen := kinds[name]
		return !seen
	}
	err := scan(ctx, func(fields []Field) error {
		for _, f := range fields {
			if _, ok := t.known[f.Name]; !ok {
				t.known[f.Name] = len(names)
				names = append(names, f.Name)
			}
			if isUnseen(f.Name) && string(f.JSON) != "null" {
				kinds[f.Name] = f.Kind
			}
		}
		switch {
		case !t.all && !slices.ContainsFunc(wanted, isUnseen):
			return errLearned
		case len(names) > maxFields:
			return mistake.Errorf("%s has more than %d different fields; name those to compare in fields", place, maxFields)
		}
		return nil
	})
	if err != nil && !errors.Is(err, errLearned) {
		return nil, err
	}
	if names == nil { // an empty store shows nothing about its fields
		names = wanted
		for i, name := range names {
			t.known[name] = i
		}
	}
	if t.Selection, err = tabular.Choose(c, names, place, decode.Exact); err != nil {
		return nil, err
	}
	for i, at := range t.Places {
		t.Chosen[i].Kind = kinds[names[at]]
	}
	return t, nil
}

// Rows returns the Visit that passes each document on as a row. A scan numbers them, and a lookup does not.
func (t *Table) Rows(ctx context.Context, numbered bool, fn func(source.Row) error) Visit {
	row := source.Row{Cells: make([][]byte, len(t.Places))}
	byPlace := make([][]byte, len(t.known))
	return func(fields []Field) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		clear(byPlace)
		for _, f := range fields {
			at, ok := t.known[f.Name]
			if ok {
				byPlace[at] = f.JSON
			} else if t.all {
				return fmt.Errorf("%s gained a field while it was being read; run again, or name those to compare in fields", t.place)
			}
		}
		for i, at := range t.Places {
			row.Cells[i] = byPlace[at]
		}
		if numbered {
			row.Number++
		}
		return fn(row)
	}
}
