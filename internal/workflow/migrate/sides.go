package migrate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/partitioner"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/registry"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A side is the old keys or the new ones. Both may be in one topic.
type side struct {
	name    string // the topic's
	topic   *cluster.Topic
	state   *contract.State
	columns []string // the key's, in the mapping
	codecs  decode.Codecs
	keys    *decode.Keys // not safe for concurrent use
}

// partitionOf returns where the side's producers put a key.
func (s *side) partitionOf(key []byte, partitions int) int32 {
	_, body := s.keys.Split(key)
	return partitioner.OrDefault(s.state.Key.Partitioner).Place(body, partitions)
}

func idOf(keys *decode.Keys, key []byte) keytable.ID {
	identity, _ := keys.Record(key)
	return keytable.IDOf(identity)
}

// sides is a migration with the decoders of its keys and values.
type sides struct {
	*contract.Migration
	old, new *side
	values   *decode.Values
	decoders sync.Pool // of new keys, for sideOf
}

func newSides(m *contract.Migration, schemas *registry.Client) (*sides, error) {
	s := &sides{
		Migration: m,
		old:       &side{name: m.From, state: m.Old, columns: m.OldColumns},
		new:       &side{name: m.To, state: m.New, columns: slices.Concat(m.NewColumns, m.Fields)},
	}
	for _, side := range []*side{s.old, s.new} {
		codecs, err := schemas.Codecs(side.name, side.state)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", side.name, err)
		}
		side.codecs = codecs
		side.keys = keysFor(side.state, side.columns, nil).Through(codecs.Key)
	}
	s.decoders.New = func() any { return s.new.keys.Clone() }
	spec := m.New.Value
	spec.Version = m.Version()
	s.values = decode.WholeValues(spec, s.old.codecs.Value) // they are the old topic's, wherever they lie
	return s, nil
}

// keysFor returns a decoder of one side's keys, whose cells come in the mapping's order.
// Columns meet a template's by name if they all can, and else by place.
func keysFor(state *contract.State, columns []string, types []decode.Column) *decode.Keys {
	if named := state.Key.Template.Columns; slices.ContainsFunc(named, func(name string) bool { return !slices.Contains(columns, name) }) {
		columns = named
	}
	var pairs []contract.Pair
	for _, column := range columns {
		pair := contract.Pair{Field: strings.TrimPrefix(column, "/"), To: column}
		if i := slices.IndexFunc(state.Source.Key, func(p contract.Pair) bool { return p.To == column }); i >= 0 {
			pair = state.Source.Key[i]
		}
		pairs = append(pairs, pair)
	}
	return decode.NewKeys(state.Key, pairs, types)
}

// sideOf tells old keys from new ones within one topic. It returns nil for a key that fits both patterns or neither.
func (s *sides) sideOf(key []byte) *side {
	keys := s.decoders.Get().(*decode.Keys)
	defer s.decoders.Put(keys)
	text := keys.Text(key)
	switch isOld, isNew := s.OldPattern.Match(text), s.NewPattern.Match(text); {
	case isOld == isNew:
		return nil
	case isOld:
		return s.old
	}
	return s.new
}

// spellNew returns the new key that some cells spell, or nil if that is no legal one.
func (s *sides) spellNew(keys *decode.Keys, cells [][]byte) []byte {
	key, err := keys.Spell(cells)
	if err != nil || len(key) == 0 {
		return nil
	}
	identity, ok := keys.Record(key)
	if !ok || !keys.OnPattern(key, identity) || s.InPlace() && s.sideOf(key) != s.new {
		return nil
	}
	return key
}
