package document

import (
	"bytes"

	"github.com/go-faster/jx"
)

// AppendMembers appends the members of a JSON object. They point into it.
func AppendMembers(fields []Field, object []byte) ([]Field, error) {
	err := jx.DecodeBytes(object).Obj(func(d *jx.Decoder, name string) error {
		raw, err := d.Raw()
		fields = append(fields, Field{Name: name, JSON: bytes.TrimSpace(raw)})
		return err
	})
	return fields, err
}
