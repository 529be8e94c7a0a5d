package decode

import (
	"bytes"
	"errors"

	"github.com/topicguard/topicguard/internal/contract"
)

// Reasons that a row cannot spell a key.
var (
	ErrAmbiguousKey = errors.New("the key could also be read as other columns")
	ErrUntypedKey   = errors.New("a source without types cannot say whether a JSON key's field is a number or a string")
)

// Spell returns the bytes of the key that a row's first cells stand for. A JSON
// key has its fields in the order of the columns, and no spaces.
func (k *Keys) Spell(cells [][]byte) ([]byte, error) {
	identity, err := k.Row(cells)
	switch format := k.spec.Format; {
	case err != nil:
		return nil, err
	case format == contract.Int32, format == contract.Int64:
		return FromJSON(format, identity)
	case len(k.places) > 1 && len(k.spec.Template.Splits(string(identity), 2)) > 1:
		return nil, ErrAmbiguousKey
	case format != contract.JSON:
		return append([]byte{}, identity...), nil
	}
	var key []byte
	for i := range k.columns {
		if k.kinds[i] == Untyped {
			return nil, ErrUntypedKey
		}
		key = append(k.name(key, i, i), bytes.TrimSpace(cells[i])...)
	}
	return append(key, '}'), nil
}
