package registry

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/logical"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
)

// Codecs returns what reads and writes a topic's framed keys and values. Its error is a Mistake.
func (c *Client) Codecs(topic string, s *contract.State) (decode.Codecs, error) {
	if c == nil {
		if s.Key.Format.NeedsRegistry() || s.Value.Format.NeedsRegistry() || s.Key.Schema.Stated || s.Value.Schema.Stated {
			return decode.Codecs{}, mistake.Errorf("its records need a Schema Registry: set schema.registry.url in --command-config, or with -X")
		}
		return decode.Codecs{}, nil
	}
	return decode.Codecs{
		Key:   &codec{c: c, format: s.Key.Format, spec: s.Key.Schema, subject: cmp.Or(s.Key.Schema.Subject, topic+"-key")},
		Value: &codec{c: c, format: s.Value.Format, spec: s.Value.Schema, subject: cmp.Or(s.Value.Schema.Subject, topic+"-value")},
	}, nil
}

type codec struct {
	c       *Client
	format  contract.Format
	spec    contract.Schema
	subject string
	evolved sync.Map // a writer's *logical.Type, and what the subject's latest schema makes of it
}

func (x *codec) Decode(dst []byte, id framing.ID, data []byte) ([]byte, *logical.Type, error) {
	s, err := x.c.byID(id, x.subject)
	if err != nil {
		return dst, nil, err
	} else if s.format != x.format {
		return dst, nil, decode.ErrFormat
	}
	dst, t, err := s.Decode(dst, data)
	if err != nil || s.format == contract.JSON {
		return dst, t, err
	}
	if seen, ok := x.evolved.Load(t); ok {
		return dst, seen.(*logical.Type), nil
	}
	seen := t
	if latest, err := x.c.latest(x.subject); err == nil {
		seen = logical.Evolve(t, latest.Later(s.Schema, t))
	} else if !errors.Is(err, decode.ErrUnknownSchema) { // another naming strategy has no such subject
		return dst, nil, err
	}
	x.evolved.Store(t, seen)
	return dst, seen, nil
}

// present returns the subject's latest schema, and the id that a written record gives it.
func (x *codec) present() (*schema, framing.ID, error) {
	s, err := x.c.latest(x.subject)
	switch {
	case errors.Is(err, decode.ErrUnknownSchema):
		err = mistake.Errorf("the Schema Registry has no subject %s; name the right one in schema.subject", x.subject)
	case err != nil:
	case s.format != x.format:
		err = mistake.Errorf("the subject %s has format %s, and the contract says %s", x.subject, s.format, x.format)
	case !x.spec.InHeader:
		return s, s.id, nil
	default:
		if guid, _ := hex.DecodeString(strings.ReplaceAll(s.guid, "-", "")); len(guid) == 16 {
			return s, framing.ID{GUID: [16]byte(guid)}, nil
		}
		err = mistake.Errorf("framing header needs a registry that gives schemas a GUID")
	}
	return nil, framing.ID{}, err
}

func (x *codec) Writable() error {
	_, _, err := x.present()
	return err
}

func (x *codec) Encode(json []byte) ([]byte, error) {
	s, id, err := x.present()
	if err != nil {
		return nil, err
	}
	indexes, body, err := s.Encode(json, x.spec.Message)
	if err != nil {
		return nil, fmt.Errorf("it does not fit the latest schema of %s: %w", x.subject, err)
	}
	head := append(id.Append(nil), indexes...)
	if x.spec.InHeader {
		return framing.Join(head, body), nil
	}
	return append(head, body...), nil
}
