package registry

import (
	"encoding/hex"
	"strings"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/record/serde"
)

// Schema returns the schema that a record names, for a writer that edits the record.
func (x *codec) Schema(id framing.ID) (serde.Schema, error) {
	s, err := x.c.byID(id, x.subject)
	if err != nil {
		return nil, err
	}
	return s.Schema, nil
}

// Latest returns the subject's latest schema and its id, which is a GUID or a number as the given one is.
// The error is decode.ErrUnknownSchema if there is none.
func (x *codec) Latest(like framing.ID) (serde.Schema, framing.ID, error) {
	s, err := x.c.latest(x.subject)
	if err != nil {
		return nil, like, err
	}
	if s.format != x.format {
		return nil, like, decode.ErrUnknownSchema
	}
	if !like.HasGUID() {
		return s.Schema, s.id, nil
	}
	guid, _ := hex.DecodeString(strings.ReplaceAll(s.guid, "-", "")) // the length tells
	if len(guid) != 16 {
		return nil, like, decode.ErrUnknownSchema
	}
	return s.Schema, framing.ID{GUID: [16]byte(guid)}, nil
}
