package drill

import (
	"io"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/compare"
)

// A state section that leaves a format out must not see less than no section does. But its defaults
// have a meaning too, so a format is detected only where the rest of the section does not rely on them.

// takesKeysAs reports whether keys that default to strings should be read in a detected format.
func (f formats) takesKeysAs(format contract.Format, samples [][]byte) bool {
	spec := f.topic.State.Source
	if !format.Structured() || f.topic.State.Key.Template.Columns != nil {
		return false
	}
	switch at := f.origin.location; {
	case format.NeedsRegistry(), at.URL == "", at.Kind == source.Topic:
		return true
	case at.Kind == source.Export:
		return !exportsStringKeys(at.Path)
	}
	// A key column may hold the JSON as text. If not, the keys have a field for it.
	keys := decode.NewKeys(contract.Key{Format: contract.JSON}, nil, nil)
	_, body := framing.Split(samples[0])
	identity, _ := keys.Record(body)
	fields := compare.FieldNames(identity)
	return spec.Key != nil && !slices.ContainsFunc(spec.Key, func(p contract.Pair) bool { return !slices.Contains(fields, p.Field) })
}

// exportsStringKeys reports whether an export was written with keys of format string.
func exportsStringKeys(path string) (quoted bool) {
	asJSON := &contract.State{Key: contract.Key{Format: contract.JSON}, Value: contract.Value{Format: contract.JSON}}
	// The comparison will meet any error again, and report it.
	_ = export.Read(path, asJSON, func(_ int64, r export.Record) error {
		quoted = len(r.Key) > 0 && r.Key[0] == '"'
		return io.EOF
	})
	return quoted
}

var envelopeFields = []string{"", "before", "after", "source", "op", "ts_ms", "ts_us", "ts_ns", "transaction", "schema", "payload"}

// namesEnvelopeField reports whether a state section reads change events as they are, with paths such as /after/id.
func namesEnvelopeField(s *contract.State) bool {
	paths := slices.Clone(s.Value.Ignore)
	for _, p := range slices.Concat(s.Source.Fields, s.Value.DeletedWhen, s.Value.DeletedWhenNot) {
		paths = append(paths, p.Field)
	}
	if s.Value.Version != "" {
		paths = append(paths, s.Value.Version)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		return slices.Contains(envelopeFields, first)
	})
}
