package scan

import (
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

func keyOf(spec contract.Source) []contract.Pair {
	if spec.Key == nil {
		return []contract.Pair{{Field: "key", To: "key"}}
	}
	return spec.Key
}

// ColumnNames returns the columns to ask a source for. Nil values ask for all that are not in the key.
func ColumnNames(spec contract.Source) (key, values []string) {
	key = contract.Columns(keyOf(spec))
	if spec.Naming != "" {
		return key, nil
	}
	if len(spec.Fields) > 0 {
		values = []string{}
	}
	for _, f := range spec.Fields {
		if !slices.Contains(key, f.To) && !slices.Contains(values, f.To) {
			values = append(values, f.To)
		}
	}
	return key, values
}

func namesOf(columns []decode.Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// placeOf finds a column as a source does, or returns -1.
func placeOf(name string, columns []decode.Column) int {
	found := tabular.Matches(name, namesOf(columns))
	if found == nil {
		return -1
	}
	return found[0]
}

// checkExceptions finds the columns of source.fields. With a naming the source was asked for all, and so has not looked for them.
func checkExceptions(spec contract.Source, columns []decode.Column) error {
	for _, f := range spec.Fields {
		if placeOf(f.To, columns) < 0 {
			return mistake.Errorf("there is no column %q%s", f.To, phrase.Suggest(f.To, namesOf(columns)))
		}
	}
	return nil
}

// fieldsOf pairs the fields of a record with the columns that they are compared with.
func fieldsOf(spec contract.Source, columns []decode.Column) []decode.Field {
	key, _ := ColumnNames(spec)
	fields := []decode.Field{}
	add := func(name string, column int) {
		fields = append(fields, decode.Field{Name: name, Column: column, Kind: columns[column].Kind, Type: columns[column].Type})
	}
	for _, f := range spec.Fields {
		add(f.Field, placeOf(f.To, columns))
	}
	if spec.Fields != nil && spec.Naming == "" {
		return fields
	}
	exceptions := slices.Clone(fields)
	for i := len(key); i < len(columns); i++ {
		// A column's name is never a pointer, even with a slash in front.
		name := spec.Naming.Field(columns[i].Name)
		if strings.HasPrefix(name, "/") {
			name = "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		}
		if !slices.ContainsFunc(exceptions, func(f decode.Field) bool { return f.Column == i || f.Name == name }) {
			add(name, i)
		}
	}
	if spec.Key == nil && len(fields) == 1 && strings.EqualFold(fields[0].Name, "value") {
		fields[0].Name = "" // a plain key,value file
	}
	return fields
}
