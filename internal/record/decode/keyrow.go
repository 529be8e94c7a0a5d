package decode

import (
	"encoding/base64"
	"errors"

	"github.com/topicguard/topicguard/internal/contract"
)

// ErrNoKey is the error for a row whose key is null, absent or not of the key's format.
var ErrNoKey = errors.New("the row has no usable key")

// Row returns the identity of a row, whose first cells are the key's. It is valid until the next call.
func (k *Keys) Row(cells [][]byte) (_ []byte, err error) {
	k.identity = k.identity[:0]
	switch {
	case k.spec.Format.Structured():
		err = k.rowObject(cells)
	case k.places != nil:
		k.identity = append(k.identity, k.spec.Template.Literals[0]...)
		for i, column := range k.places {
			err = errors.Join(err, k.appendCell(cells, column))
			k.identity = append(k.identity, k.spec.Template.Literals[i+1]...)
		}
	case k.spec.Format == contract.Int32, k.spec.Format == contract.Int64:
		var ok bool
		k.part, _ = scalarText(k.part[:0], &k.d, cells[0])
		if k.identity, ok = appendNumber(k.identity, trimSpace(k.part)); !ok {
			err = ErrNoKey
		}
	default:
		err = k.appendCell(cells, 0)
	}
	return k.identity, err
}

func (k *Keys) rowObject(cells [][]byte) (err error) {
	for nth, column := range k.byName {
		if cells[column] == nil || string(cells[column]) == "null" {
			return ErrNoKey
		}
		k.d.ResetBytes(cells[column])
		if k.identity, err = canonical(k.name(k.identity, nth, column), &k.d, 0); err != nil {
			return ErrNoKey
		}
	}
	k.identity = append(k.identity, '}')
	return nil
}

func (k *Keys) appendCell(cells [][]byte, column int) (err error) {
	var ok bool
	if k.part, ok = scalarText(k.part[:0], &k.d, cells[column]); !ok {
		return ErrNoKey
	}
	if k.types[column].Kind == Bytes {
		k.identity, err = base64.StdEncoding.AppendDecode(k.identity, k.part)
		return err
	}
	k.identity = append(k.identity, k.part...)
	return nil
}

// Cells returns each set of key cells, as text, that could have an identity. A template can be read in several ways.
func (k *Keys) Cells(identity []byte) [][]string {
	var all [][]string
	switch {
	case k.spec.Format.Structured():
		cells := make([]string, len(k.columns))
		for i, column := range k.columns {
			text, ok := scalarText(nil, &k.d, path{column.Field}.find(&k.d, identity))
			if !ok {
				return nil
			}
			cells[i] = string(text)
		}
		return [][]string{cells}
	case k.places == nil:
		all = [][]string{{string(identity)}}
	default:
		for _, parts := range k.spec.Template.Splits(string(identity), 64) {
			cells := make([]string, len(parts))
			for i, part := range parts {
				cells[k.places[i]] = part
			}
			all = append(all, cells)
		}
	}
	for _, cells := range all {
		for i := range cells {
			if k.types[i].Kind == Bytes {
				cells[i] = base64.StdEncoding.EncodeToString([]byte(cells[i]))
			}
		}
	}
	return all
}
