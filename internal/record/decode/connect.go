package decode

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// unwrapConnect takes the payload out of an object that has only that and a schema.
func (u *unwrapper) unwrapConnect(p plain) plain {
	if u.wrapped || !startsLikeWrapper(p.json) {
		return p
	}
	schema, payload := u.schemas.split(&u.d, p.json)
	// An application's own object may have a payload alone, or call something else its schema.
	if payload == nil || schema == nil && !u.connector {
		return p
	}
	t, ok := u.schemas.typeOf(schema)
	if !ok {
		return p
	}
	return plain{json: payload, schema: t}
}

// namesWrapper reports whether there are fields, and each leads through Connect's wrapper or is the whole value.
func namesWrapper(fields []string) bool {
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(field string) bool {
		p := parsePath(field)
		return p != nil && p[0] != "payload" && p[0] != "schema"
	})
}

// startsLikeWrapper looks at the first name, which only saves time.
func startsLikeWrapper(json []byte) bool {
	if json = trimSpace(json); len(json) == 0 || json[0] != '{' {
		return false
	}
	first := trimSpace(json[1:])
	return bytes.HasPrefix(first, []byte(`"schema"`)) || bytes.HasPrefix(first, []byte(`"payload"`))
}

// connectSchemas remembers the schemas of Connect's wrapper, since every record repeats its own.
type connectSchemas struct {
	last  []byte
	types map[string]*logical.Type
}

const wrapperStart, maxConnectSchemas = `{"schema":`, 64

// split returns nil for an object that has any other field, or is malformed.
func (c *connectSchemas) split(d *jx.Decoder, json []byte) (schema, payload []byte) {
	if rest, ok := bytes.CutPrefix(json, []byte(wrapperStart)); ok && c.last != nil && bytes.HasPrefix(rest, c.last) {
		if rest, ok = bytes.CutPrefix(rest[len(c.last):], []byte(`,"payload":`)); ok {
			d.ResetBytes(rest)
			if payload, err := d.Raw(); err == nil && string(rest[len(payload):]) == "}" {
				return c.last, payload
			}
		}
	}
	d.ResetBytes(json)
	if d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "schema":
			schema, err = d.Raw()
		case "payload":
			payload, err = d.Raw()
		default:
			err = errSyntax
		}
		return err
	}) != nil || atEnd(d) != nil {
		return nil, nil
	}
	return trimSpace(schema), trimSpace(payload)
}

func (c *connectSchemas) typeOf(schema []byte) (*logical.Type, bool) {
	if schema == nil || string(schema) == "null" {
		return nil, true
	}
	t := c.types[string(schema)]
	if t == nil {
		var err error
		if t, err = logical.FromConnect(schema); err != nil {
			return nil, false
		}
		if len(c.types)%maxConnectSchemas == 0 {
			c.types = map[string]*logical.Type{}
		}
		c.types[string(schema)] = t
	}
	if !bytes.Equal(c.last, schema) {
		c.last = bytes.Clone(schema)
	}
	return t, true
}
