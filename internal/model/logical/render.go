package logical

import (
	"bytes"
	"errors"

	"github.com/go-faster/jx"
)

// maxDepth also ends a default that holds itself.
const maxDepth = 500

var errDepth = errors.New("nested too deep")

// Render appends the next JSON value with its encodings undone. The hint speaks where the schema does not.
func Render(dst []byte, d *jx.Decoder, schema, hint *Type) ([]byte, error) {
	return render(dst, d, schema, hint, 0)
}

func render(dst []byte, d *jx.Decoder, schema, hint *Type, depth int) ([]byte, error) {
	t, next := Pick(schema, hint), d.Next()
	switch {
	case depth > maxDepth:
		return dst, errDepth
	case t == nil || t.Meaning != Plain:
	case next == jx.Object:
		return renderObject(dst, d, schema, hint, depth)
	case next == jx.Array:
		return renderArray(dst, d, schema.Item(), hint.Item(), depth)
	}
	raw, err := d.Raw()
	if err != nil {
		return dst, err
	}
	return t.value(dst, bytes.TrimSpace(raw)), nil
}

func renderObject(dst []byte, d *jx.Decoder, schema, hint *Type, depth int) (_ []byte, err error) {
	dst = append(dst, '{')
	start := len(dst)
	field := func(d *jx.Decoder, name string) (err error) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst, err = render(append(quote(dst, name), ':'), d, schema.Field(name), hint.Field(name), depth+1)
		return err
	}
	if schema == nil {
		schema = &unknown
	}
	err = d.ObjBytes(func(d *jx.Decoder, name []byte) error {
		switch now, renamed := schema.renamed[string(name)]; {
		case !renamed:
			return field(d, string(name))
		case now == "":
			return d.Skip()
		default:
			return field(d, now)
		}
	})
	for _, name := range schema.added {
		if err == nil {
			err = field(jx.DecodeBytes(schema.Fields[name].Default), name)
		}
	}
	return append(dst, '}'), err
}

var unknown Type

func renderArray(dst []byte, d *jx.Decoder, schema, hint *Type, depth int) (_ []byte, err error) {
	dst = append(dst, '[')
	start := len(dst)
	err = d.Arr(func(d *jx.Decoder) (err error) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst, err = render(dst, d, schema, hint, depth+1)
		return err
	})
	return append(dst, ']'), err
}

func quote(dst []byte, text string) []byte {
	w := jx.Writer{Buf: dst}
	w.Str(text)
	return w.Buf
}
