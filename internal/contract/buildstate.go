package contract

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/model/logical"
)

// DefaultState is the state of a topic of which the contract says no more.
func DefaultState() *State {
	s, _ := buildState(&node{}, "")
	return s
}

func buildState(n *node, topicPrefix string) (*State, error) {
	key, value, tombstones, gates := n.get("key"), n.get("value"), n.get("tombstones"), n.get("gates")
	sum := sha256.New()
	n.canonical(sum)
	s := &State{
		Pos: n.pos, Fingerprint: hex.EncodeToString(sum.Sum(nil)[:8]),
		Key: Key{
			Description: key.get("description").string(),
			Format:      cmp.Or(Format(key.get("format").string()), String),
			Template:    stated(key.get("template"), parseTemplate).Value,
			Pattern:     stated(key.get("pattern"), wholeMatch).Value,
			Partitioner: key.get("partitioner").string(),
			Schema:      buildSchema(key.get("schema")),
			Types:       buildTypes(n.get("types")),
		},
		Value: Value{
			Format:      cmp.Or(Format(value.get("format").string()), JSON),
			Schema:      buildSchema(value.get("schema")),
			Types:       buildTypes(n.get("types")),
			Placeholder: cmp.Or(value.get("placeholder").string(), "__debezium_unavailable_value"),
			Version:     value.get("version").string(),
			Ignore:      value.get("ignore").strings(),
			DeletedWhen: value.get("deleted_when").pairs(),
		},
		Tombstones: Tombstones{
			Downtime:  tombstones.get("downtime").duration(0),
			Bootstrap: tombstones.get("bootstrap").duration(0),
			Recovery:  tombstones.get("recovery").duration(0),
		},
		Source: buildSource(n.get("source"), topicPrefix),
		Gates: Gates{
			Mismatches: stated(gates.get("mismatches"), units.Int).Value,
			KeyCount:   gates.get("key_count").fraction(0.001),
			Slowdown:   gates.get("slowdown").fraction(0.2),
			CleanerLag: gates.get("cleaner_lag").duration(30 * time.Minute),
			Every:      gates.get("every").duration(7 * 24 * time.Hour),

			TombstoneP95: gates.get("tombstone_p95").duration(5 * time.Minute),
		},
		Probe: buildProbe(n.get("probe")),
	}
	s.SetEnvelope(value.get("envelope").string())
	s.Defaulted.KeyFormat = !key.get("format").stated()
	s.Defaulted.ValueFormat = !value.get("format").stated()
	s.Defaulted.Envelope = !value.get("envelope").stated()
	if s.Source.Key == nil {
		for _, column := range s.Key.Template.Columns {
			s.Source.Key = append(s.Source.Key, Pair{column, column})
		}
	}
	if problem := s.problem(); problem != "" {
		return nil, n.pos.errorf("state: %s", problem)
	}
	return s, nil
}

func buildSchema(n *node) Schema {
	return Schema{Stated: n.stated(), Subject: n.get("subject").string(), Message: n.get("message").string(), InHeader: n.get("framing").string() == "header"}
}

func buildTypes(n *node) Types {
	types := Types{}
	for _, p := range n.pairsOfMapping() {
		types[p.Field], _ = logical.Parse(p.To) // the format has checked it
	}
	return types
}

func buildSource(n *node, topicPrefix string) Source {
	s := Source{
		URL: n.get("url").string(), TopicPrefix: topicPrefix,
		Table: n.get("table").string(), Where: n.get("where").string(), Query: n.get("query").string(),
		Key: n.get("key").pairs(), Fields: n.get("fields").pairs(),
		NullAs: stated(n.get("null_as"), asText),
	}
	if url := n.get("url"); url.stated() {
		s.Dir = filepath.Dir(url.pos.File)
	}
	return s
}

// problem returns what is wrong between the section's fields, or "".
func (s *State) problem() string {
	columns, named := Columns(s.Source.Key), s.Key.Template.Columns
	slices.Sort(columns)
	switch {
	case s.Source.Query != "" && s.Source.Table+s.Source.Where != "":
		return "a source has a table, with an optional where, or else a query"
	case named != nil && s.Key.Format != String:
		return "key.template is for string keys"
	case named != nil && !slices.Equal(columns, slices.Sorted(slices.Values(named))):
		return "key.template must name each column of source.key once, and no other"
	case named == nil && len(columns) > 1 && !s.Key.Format.Structured():
		return "source.key has several columns, so the key needs a template, or format json, avro or protobuf"
	case s.Key.Schema.Stated && !s.Key.Format.Structured(), s.Value.Schema.Stated && !s.Value.Format.Structured():
		return "schema is for the formats json, avro and protobuf"
	case !s.Value.Format.Structured() && (s.Value.Envelope != NoEnvelope || s.Value.Version != "" || s.Value.Ignore != nil || s.Value.DeletedWhen != nil || len(s.Source.Fields) > 1):
		return fmt.Sprintf("a value of format %s has no fields", s.Value.Format)
	}
	return ""
}

// Columns returns the second halves of pairs.
func Columns(pairs []Pair) []string {
	var columns []string
	for _, p := range pairs {
		columns = append(columns, p.To)
	}
	return columns
}

// pairs reads a mapping, or a list in which a name stands for itself.
func (n *node) pairs() []Pair {
	var pairs []Pair
	for _, item := range n.list() {
		if pairs = append(pairs, item.pairsOfMapping()...); item.is(scalar) {
			pairs = append(pairs, Pair{item.text, item.text})
		}
	}
	return append(pairs, n.pairsOfMapping()...)
}

func (n *node) pairsOfMapping() []Pair {
	var pairs []Pair
	for _, name := range n.names() {
		if n.get(name).stated() {
			pairs = append(pairs, Pair{name, n.get(name).text})
		}
	}
	return pairs
}

func (n *node) fraction(fallback float64) float64 {
	if f := stated(n, units.Percent); f.IsStated() {
		return f.Value
	}
	return fallback
}

func (n *node) canonical(w io.Writer) {
	fmt.Fprintf(w, "%q[", n.text)
	for _, item := range n.items {
		item.canonical(w)
	}
	for _, name := range n.names() {
		if n.fields[name].stated() {
			fmt.Fprintf(w, "%q:", name)
			n.fields[name].canonical(w)
		}
	}
	fmt.Fprint(w, "]")
}

func wholeMatch(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(`^(?:` + pattern + `)$`)
}
