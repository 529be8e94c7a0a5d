// Package serde reads and writes Avro, Protobuf and JSON Schema bodies as JSON. It does no I/O.
package serde

import (
	"errors"
	"math"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// A Text is a schema as a registry holds it. Its name is what others refer to it by.
type Text struct{ Name, Schema string }

// A Schema is safe for concurrent use.
type Schema interface {
	// Decode appends the JSON of what follows the id in a frame, and returns its type.
	Decode(dst, data []byte) ([]byte, *logical.Type, error)
	// Encode returns what the frame holds after the id, and the body. Fields that the JSON
	// lacks take their default or their zero. Message picks one of a Protobuf file's.
	Encode(json []byte, message string) (indexes, body []byte, err error)
	// Later returns the type that this schema has in place of an earlier one's, or nil.
	Later(earlier Schema, t *logical.Type) *logical.Type
}

// ErrBody is the error for bytes that their schema does not describe.
var ErrBody = errors.New("the bytes do not fit their schema")

// maxDepth is how deep a value or a schema may nest.
const maxDepth = 500

func writeFloat(e *jx.Encoder, f float64, bits int) {
	switch {
	case math.IsNaN(f):
		e.Str("NaN")
	case math.IsInf(f, 1):
		e.Str("Infinity")
	case math.IsInf(f, -1):
		e.Str("-Infinity")
	default:
		e.Raw(strconv.AppendFloat(nil, f, 'g', -1, bits))
	}
}

// encoded appends what write writes.
func encoded(dst []byte, write func(*jx.Encoder)) []byte {
	e := jx.GetEncoder()
	defer jx.PutEncoder(e)
	write(e)
	return append(dst, e.Bytes()...)
}
