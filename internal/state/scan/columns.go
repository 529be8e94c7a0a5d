package scan

import (
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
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

// fieldsOf pairs the fields of a record with the columns that they are compared with.
func fieldsOf(spec contract.Source, columns []decode.Column) []decode.Field {
	key, values := ColumnNames(spec)
	fields := []decode.Field{}
	add := func(name string, column int) {
		fields = append(fields, decode.Field{Name: name, Column: column, Kind: columns[column].Kind, Type: columns[column].Type})
	}
	for _, f := range spec.Fields {
		add(f.Field, slices.Index(slices.Concat(key, values), f.To))
	}
	if spec.Fields != nil {
		return fields
	}
	for i := len(key); i < len(columns); i++ {
		// A column's name is never a pointer, even with a slash in front.
		name := columns[i].Name
		if strings.HasPrefix(name, "/") {
			name = "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		}
		add(name, i)
	}
	if spec.Key == nil && len(fields) == 1 && strings.EqualFold(fields[0].Name, "value") {
		fields[0].Name = "" // a plain key,value file
	}
	return fields
}
