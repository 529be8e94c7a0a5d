package logical

import (
	"maps"
	"slices"
)

// Evolve returns a writer's type as a reader with a later schema sees it: a renamed field
// has its new name, and an added one its default. What was written keeps the writer's meaning.
func Evolve(writer, reader *Type) *Type { return evolution{}.of(writer, reader) }

// An evolution remembers each pair, since a type may hold itself.
type evolution map[[2]*Type]*Type

func (done evolution) of(writer, reader *Type) *Type {
	if writer == nil || reader == nil || writer == reader {
		return writer
	}
	pair := [2]*Type{writer, reader}
	if done[pair] != nil {
		return done[pair]
	}
	t := new(*writer)
	done[pair] = t
	t.Items, t.Values = done.of(writer.Items, reader.Items), done.of(writer.Values, reader.Values)
	if writer.Fields == nil || writer.Meaning != Plain {
		return t
	}
	t.Fields, t.renamed = maps.Clone(writer.Fields), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(reader.Fields)) {
		field, was := reader.Fields[name], writtenAs(writer, reader, name)
		if _, moved := t.renamed[name]; !moved && was != name && writer.Fields[name] != nil {
			t.renamed[name] = ""
		}
		if was != "" {
			t.renamed[was], t.Fields[name] = name, done.of(writer.Fields[was], field)
		} else if field.Default != nil {
			t.added, t.Fields[name] = append(t.added, name), field
		}
	}
	maps.DeleteFunc(t.renamed, func(was, name string) bool { return was == name })
	return t
}

// writtenAs returns the writer's name for a reader's field, or "" if it has none.
func writtenAs(writer, reader *Type, name string) string {
	field := reader.Fields[name]
	if field.Number != 0 {
		for was, written := range writer.Fields {
			if written.Number == field.Number {
				return was
			}
		}
		return ""
	}
	for _, was := range append([]string{name}, field.Aliases...) {
		if writer.Fields[was] != nil && (was == name || reader.Fields[was] == nil) {
			return was
		}
	}
	return ""
}
