package drill

import (
	"cmp"
	"context"
	"encoding/binary"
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

// Beyond a tenth of the rows, and at least this many, one more scan is cheaper than looking keys up.
const (
	manySuspects = 10_000
	lookupBatch  = 500
)

// A table is a truth with columns: a database or a file.
type table struct {
	*run
	src      source.Source
	keyWidth int
	rows     int64
}

func (r *run) openTable(ctx context.Context, url string, spec contract.Source) error {
	key := spec.Key
	if key == nil {
		key = []contract.Pair{{Field: "key", To: "key"}}
	}
	config := source.Config{Location: schemes.Parse(url, spec.Dir), Table: spec.Table, Where: spec.Where, Query: spec.Query, Key: contract.Columns(key), Timeout: r.k.Timeout}
	for _, f := range spec.Fields {
		if config.Values == nil {
			config.Values = []string{}
		}
		if !slices.Contains(config.Key, f.To) && !slices.Contains(config.Values, f.To) {
			config.Values = append(config.Values, f.To)
		}
	}
	src, err := schemes.Open(ctx, config)
	if err != nil {
		if mistake.Is(err) && spec.Key == nil {
			err = fmt.Errorf("%w\nwithout state.source.key in the contract, the key is the column named key", err)
		}
		return err
	}
	r.truth = &table{run: r, src: src, keyWidth: len(key)}
	columns := src.Columns()
	csv := columns[0].Kind == decode.Untyped
	r.untyped = csv || r.topic.State.Value.Format == contract.String
	if _, live := src.(source.Database); !live && spec.Where+spec.Query != "" {
		r.o.progress("the source is a file, so its where or query is not applied")
	}
	fields := fieldsOf(spec, slices.Concat(config.Key, config.Values), columns, len(key))
	for i := range fields {
		fields[i].AnyCase = csv && spec.Fields == nil // a spreadsheet's header is typed by hand
	}
	return r.decoders(key, columns[:len(key)], fields)
}

func fieldsOf(spec contract.Source, asked []string, columns []decode.Column, keyWidth int) []decode.Field {
	fields := []decode.Field{}
	for _, f := range spec.Fields {
		i := slices.Index(asked, f.To)
		fields = append(fields, decode.Field{Name: f.Field, Column: i, Kind: columns[i].Kind, Type: columns[i].Type})
	}
	if spec.Fields != nil {
		return fields
	}
	for i, c := range columns[keyWidth:] {
		// A column's name is never a pointer, even with a slash in front.
		name := c.Name
		if strings.HasPrefix(name, "/") {
			name = "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		}
		fields = append(fields, decode.Field{Name: name, Column: keyWidth + i, Kind: c.Kind, Type: c.Type})
	}
	if spec.Key == nil && len(fields) == 1 && strings.EqualFold(fields[0].Name, "value") {
		fields[0].Name = "" // a plain key,value file
	}
	return fields
}

// note returns false for a row that is not live, or not asked about.
func (t *table) note(row source.Row, wanted func(fold.ID) bool) (fold.Note, bool, error) {
	identity, err := t.keys.Row(row.Cells)
	n := fold.Note{Kind: rowNote, Partition: -1, Row: row.Number}
	if err != nil {
		return n, wanted == nil, nil //nolint:nilerr // the zero ID says it
	}
	if n.ID, n.Key = fold.IDOf(identity), identity; wanted != nil && !wanted(n.ID) || t.side.only != nil && !t.side.only(identity) {
		return n, false, nil
	}
	v := t.values.Row(row.Cells)
	if v.State == decode.Undecodable {
		return n, false, mistake.Errorf("row %d of the source has a cell that is not valid JSON", row.Number)
	}
	if n.Digest = v.Digest; wanted != nil || t.side.only != nil {
		n.Value = pack(row.Cells)
	}
	return n, v.State == decode.Live, nil
}

func (t *table) each(ctx context.Context, wanted func(fold.ID) bool, fn func(fold.Note) error) func(source.Row) error {
	return func(row source.Row) error {
		if err := t.pace(ctx); err != nil {
			return err
		}
		n, ok, err := t.note(row, wanted)
		if !ok {
			return err
		}
		return fn(n)
	}
}

func (t *table) catchUp(ctx context.Context) error {
	if db, ok := t.src.(source.Database); ok {
		return db.CatchUp(ctx)
	}
	return nil
}

func (t *table) scan(ctx context.Context, fn func(fold.Note) error) error {
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	return t.src.Scan(ctx, t.each(ctx, nil, func(n fold.Note) error {
		t.rows++
		return fn(n)
	}))
}

func (t *table) ask(ctx context.Context, q question, out *fold.Notes) error {
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	db, ok := t.src.(source.Database)
	if !ok || q.thorough || q.suspects.Len() > max(manySuspects, t.rows/10) {
		return t.src.Scan(ctx, t.each(ctx, q.filter.MayHave, out.Add))
	}
	var keys [][]string
	batch := map[fold.ID]bool{}
	flush := func() error {
		defer func() { keys, batch = nil, map[fold.ID]bool{} }()
		if keys == nil {
			return nil
		}
		return db.Lookup(ctx, keys, t.each(ctx, func(id fold.ID) bool { return batch[id] }, out.Add))
	}
	return cmp.Or(fold.Each(ctx, func(id fold.ID, _ []fold.Entry, notes []fold.Note) error {
		if identity := t.identity(notes); notes[0].Kind == suspectNote && identity != nil {
			keys, batch[id] = append(keys, t.keys.Cells(identity)...), true
		}
		if len(keys) < lookupBatch {
			return nil
		}
		return flush()
	}, q.suspects, q.records), flush())
}

func (t *table) compare(record, row []byte) decode.Difference {
	return t.values.Compare(record, unpack(row))
}

func (t *table) version(row []byte) (int64, bool) { return t.values.RowVersion(unpack(row)) }

func (t *table) show(row []byte) string {
	var parts []string
	for i, cell := range unpack(row) {
		if i >= t.keyWidth && cell != nil {
			parts = append(parts, fmt.Sprintf("%q:%s", t.src.Columns()[i].Name, cell))
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func (t *table) close() { _ = t.src.Close() } // it was only read

// pack puts cells in one run of bytes. No JSON text is empty, so length 0 is an absent cell.
func pack(cells [][]byte) (packed []byte) {
	for _, cell := range cells {
		packed = append(binary.AppendUvarint(packed, uint64(len(cell))), cell...)
	}
	return packed
}

func unpack(packed []byte) (cells [][]byte) {
	for len(packed) > 0 {
		length, n := binary.Uvarint(packed)
		if cells = append(cells, nil); length > 0 {
			cells[len(cells)-1] = packed[n:][:length]
		}
		packed = packed[n+int(length):]
	}
	return cells
}
