package scan

import (
	"slices"

	"github.com/topicguard/topicguard/internal/record/decode"
)

// KeyColumns returns the columns of a row's first cells, which are its key. It is nil for a source of whole records.
func (d *Decoders) KeyColumns() []decode.Column { return slices.Clone(d.columns[:d.keyWidth]) }
