package mongo

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source/document"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

// A writer writes documents as the plain JSON that an application would publish.
type writer struct {
	data []byte
	list []document.Field
}

// fields returns a document's fields, which are valid until the next call.
func (w *writer) fields(doc bson.Raw, withID bool) ([]document.Field, error) {
	elements, err := doc.Elements()
	w.data, w.list = w.data[:0], w.list[:0]
	for _, e := range elements {
		if e.Key() == idField && !withID {
			continue
		}
		start := len(w.data)
		kind, err := w.value(e.Value())
		if err != nil {
			return nil, err
		}
		w.list = append(w.list, document.Field{Name: e.Key(), JSON: w.data[start:], Kind: kind})
	}
	return w.list, err
}

func (w *writer) value(v bson.RawValue) (decode.Kind, error) {
	switch v.Type {
	case bson.TypeEmbeddedDocument, bson.TypeArray:
		return decode.Exact, w.nested(v)
	case bson.TypeString:
		w.data = tabular.AppendString(w.data, v.StringValue())
	case bson.TypeInt32, bson.TypeInt64:
		w.data = strconv.AppendInt(w.data, v.AsInt64(), 10)
	case bson.TypeDouble:
		w.data = tabular.AppendFloat(w.data, v.Double(), 64)
	case bson.TypeBoolean:
		w.data = strconv.AppendBool(w.data, v.Boolean())
	case bson.TypeNull, bson.TypeUndefined:
		w.data = append(w.data, "null"...)
	case bson.TypeObjectID:
		w.data = tabular.AppendString(w.data, v.ObjectID().Hex())
	case bson.TypeDecimal128:
		w.data = tabular.AppendNumber(w.data, []byte(v.Decimal128().String()))
		return decode.Decimal, nil
	case bson.TypeDateTime:
		w.data = tabular.AppendString(w.data, v.Time().UTC().Format(time.RFC3339Nano))
		return decode.Time, nil
	case bson.TypeBinary:
		return w.binary(v.Binary()), nil
	default:
		w.data = tabular.AppendString(w.data, v.String())
	}
	return decode.Exact, nil
}

func (w *writer) binary(subtype byte, b []byte) decode.Kind {
	if subtype != bson.TypeBinaryUUID || len(b) != 16 {
		w.data = tabular.AppendBase64(w.data, b)
		return decode.Bytes
	}
	w.data = fmt.Appendf(w.data, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	return decode.UUID
}

// nested writes a document, or an array, which BSON keeps as a document too.
func (w *writer) nested(v bson.RawValue) error {
	elements, err := bson.Raw(v.Value).Elements()
	brackets := "{}"
	if v.Type == bson.TypeArray {
		brackets = "[]"
	}
	w.data = append(w.data, brackets[0])
	for i, e := range elements {
		if i > 0 {
			w.data = append(w.data, ',')
		}
		if v.Type != bson.TypeArray {
			w.data = append(tabular.AppendString(w.data, e.Key()), ':')
		}
		if _, err := w.value(e.Value()); err != nil {
			return err
		}
	}
	w.data = append(w.data, brackets[1])
	return err
}

// readings returns each value that a key's text may stand for, since a field can have another type in each document.
func readings(text string) bson.A {
	values := bson.A{text}
	// MongoDB compares integers, doubles and decimals by their value.
	if n, err := bson.ParseDecimal128(text); err == nil {
		values = append(values, n)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		values = append(values, f)
	}
	if text == "true" || text == "false" {
		values = append(values, text == "true")
	}
	if id, err := bson.ObjectIDFromHex(text); err == nil {
		values = append(values, id)
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		values = append(values, at)
	}
	if b, err := hex.DecodeString(strings.ReplaceAll(text, "-", "")); err == nil && len(b) == 16 {
		values = append(values, bson.Binary{Subtype: bson.TypeBinaryUUID, Data: b})
	}
	if b, err := base64.StdEncoding.DecodeString(text); err == nil {
		values = append(values, b)
	}
	return values
}
