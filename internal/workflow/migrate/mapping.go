package migrate

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/schemes"
	"github.com/topicguard/topicguard/internal/state/fold"
)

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

// A side is which keys a record belongs to.
type side uint8

const (
	neither side = iota
	oldSide
	newSide
)

// sideOf tells old keys from new ones within one topic. A key that fits both patterns belongs to neither.
func (r *run) sideOf(key []byte) side {
	keys := r.spare.Get().(*decode.Keys)
	defer r.spare.Put(keys)
	text := keys.Text(key)
	switch isOld, isNew := r.m.OldPattern.Match(text), r.m.NewPattern.Match(text); {
	case isOld == isNew:
		return neither
	case isOld:
		return oldSide
	}
	return newSide
}

// spellNew returns the new key that some cells spell, or nil if that is no legal one.
func (r *run) spellNew(keys *decode.Keys, cells [][]byte) []byte {
	key, err := keys.Spell(cells)
	if err != nil || len(key) == 0 {
		return nil
	}
	if identity, ok := keys.Record(key); !ok || !keys.OnPattern(key, identity) || r.m.InPlace() && r.sideOf(key) != newSide {
		return nil
	}
	return key
}

// readMapping adds a mappingNote for each row.
func (r *run) readMapping(ctx context.Context, out *fold.Notes) error {
	spec := r.m.Mapping
	url, err := spec.Expand(r.o.Getenv)
	if err != nil {
		return mistake.Mark(err)
	}
	location := schemes.Parse(url, spec.Dir)
	switch location.Kind {
	case source.Topic:
		return mistake.Errorf("a topic cannot be a mapping: export it with `drill --export`, or map by a field")
	case source.Export:
		location = schemes.ByExtension(location) // a mapping has columns, so the lines are read as plain rows
	}
	columns := slices.Clone(r.m.OldColumns)
	for _, name := range r.m.NewColumns {
		if !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	src, err := schemes.Open(ctx, source.Config{
		Location: location, Table: spec.Table, Where: spec.Where, Query: spec.Query, Timeout: r.k.Timeout,
		Key: r.m.OldColumns, Values: columns[len(r.m.OldColumns):],
	})
	if err != nil {
		return fmt.Errorf("the mapping: %w", err)
	}
	defer src.Close()
	if db, ok := src.(source.Database); ok {
		err = db.CatchUp(ctx)
	}
	if err == nil {
		err = r.scanMapping(ctx, src, columns, out)
	}
	if err != nil {
		return fmt.Errorf("the mapping: %w", err)
	}
	return nil
}

func (r *run) scanMapping(ctx context.Context, src source.Source, columns []string, out *fold.Notes) error {
	var places []int
	var newTypes []decode.Column
	for i, name := range r.m.NewColumns {
		places = append(places, slices.Index(columns, name))
		newTypes = append(newTypes, src.Columns()[places[i]])
	}
	if r.m.New.Key.Format == contract.JSON && newTypes[0].Kind == decode.Untyped {
		return mistake.Errorf("%w; use JSON Lines or a database", decode.ErrUntypedKey)
	}
	oldKeys := keysFor(r.m.Old, r.m.OldColumns, src.Columns()[:len(r.m.OldColumns)]).Through(r.oldCodecs.Key)
	newKeys, cells := keysFor(r.m.New, r.m.NewColumns, newTypes).Through(r.newCodecs.Key), make([][]byte, len(places))
	return src.Scan(ctx, func(row source.Row) error {
		identity, err := oldKeys.Row(row.Cells)
		if err != nil {
			return nil //nolint:nilerr // a row without an old key maps nothing
		}
		id, mapped := fold.IDOf(identity), mappingRow{flaw: flaw{row: row.Number}}
		for i, place := range places {
			// An empty cell is a hole in the mapping, and must not spell "acme:".
			if cells[i] = row.Cells[place]; string(cells[i]) == `""` {
				cells[i] = nil
			}
		}
		mapped.newKey = r.spellNew(newKeys, cells)
		if r.reversing {
			mapped.oldKey, _ = oldKeys.Spell(row.Cells) // without it, a rollback names the key
			mapped.flaw.find(row.Cells[:len(r.m.OldColumns)], mapped.oldKey)
		} else {
			mapped.flaw.find(cells, mapped.newKey)
		}
		return out.Add(mapped.note(id))
	})
}

// A mappingRow is what one row says of an old key. A key is nil if the row cannot spell it.
type mappingRow struct {
	oldKey, newKey []byte // the old one is spelled only for a rollback
	// flaw is about the cells of the key that the step would write.
	flaw flaw
}

func (m mappingRow) note(id fold.ID) fold.Note {
	return fold.Note{ID: id, Kind: mappingNote, Key: appendPiece(appendPiece(nil, m.oldKey), m.newKey), Value: m.flaw.pack()}
}

func rowsOf(notes []fold.Note) (rows []mappingRow) {
	for _, n := range notes {
		if n.Kind == mappingNote {
			oldKey, rest := cutPiece(n.Key)
			newKey, _ := cutPiece(rest)
			rows = append(rows, mappingRow{oldKey, newKey, unpackFlaw(n.Value)})
		}
	}
	return rows
}

// Why an old key has no new one.
const (
	notInMapping = "not-in-mapping"
	mappedTwice  = "mapped-twice"
	illegalKey   = "illegal-new-key"
	noSide       = "neither-pattern"
)

// target returns the new key of an old one, or why it has none. The value is nil if it is not known.
func (r *run) target(rows []mappingRow, value []byte) (key []byte, why string) {
	if r.m.Fields != nil {
		cells := r.values.Cells(value, r.m.Fields)
		if slices.ContainsFunc(cells, func(cell []byte) bool { return cell == nil || string(cell) == `""` || string(cell) == "null" }) {
			return nil, notInMapping
		}
		rows = []mappingRow{{newKey: r.spellNew(r.newKeys, cells)}}
	}
	switch {
	case len(rows) == 0:
		return nil, notInMapping
	case slices.ContainsFunc(rows, func(row mappingRow) bool { return !bytes.Equal(row.newKey, rows[0].newKey) }):
		return nil, mappedTwice
	case rows[0].newKey == nil:
		return nil, illegalKey
	}
	return rows[0].newKey, ""
}
