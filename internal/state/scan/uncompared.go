package scan

import (
	"slices"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

// Uncompared returns the columns of a source that are neither in the key nor paired with a field.
func (d *Decoders) Uncompared(src source.Source) (names []string) {
	for i := d.keyWidth; i < len(d.columns); i++ {
		if !slices.ContainsFunc(d.fields, func(f decode.Field) bool { return f.Column == i }) {
			names = append(names, d.columns[i].Name)
		}
	}
	if table, ok := src.(interface{ Unchosen() []string }); ok {
		names = append(names, table.Unchosen()...)
	}
	return names
}
