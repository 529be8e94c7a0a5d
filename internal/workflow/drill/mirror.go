package drill

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A mirror is a truth that is another topic of the same cluster, with the same formats.
type mirror struct {
	*run
	other *side
	// columns has the mirror's fields where the contract maps them to the topic's. Nil compares whole values.
	columns []string
	seen    []atomic.Bool // by column, whether any record has it
}

func (r *run) openTopic(name string, spec contract.Source) error {
	if name == r.topic.Name {
		return mistake.Errorf("a topic cannot be its own source")
	}
	m := &mirror{run: r}
	var fields []decode.Field
	// Where --source replaces a database, the contract's fields name that database's columns.
	declared, _ := spec.Expand(r.o.Getenv) // it may be unset where --source replaces it
	if strings.HasPrefix(declared, "kafka:") {
		for i, f := range spec.Fields {
			fields, m.columns = append(fields, decode.Field{Name: f.Field, Column: i}), append(m.columns, f.To)
		}
	}
	if err := r.decoders(spec.Key, nil, fields); err != nil {
		return err
	}
	m.seen = make([]atomic.Bool, len(m.columns))
	r.limits.Table /= 2
	m.other = r.newSide(name)
	m.other.values = m.decoder
	r.truth = m
	return nil
}

func (m *mirror) decoder() func([]byte) decode.Value {
	values := m.values.Clone()
	return func(raw []byte) decode.Value {
		if v := values.Record(raw); v.State != decode.Live || m.columns == nil {
			return v
		}
		cells := values.Cells(raw, m.columns)
		for i, cell := range cells {
			if cell != nil && !m.seen[i].Load() {
				m.seen[i].Store(true)
			}
		}
		return values.Row(cells)
	}
}

func (m *mirror) read(ctx context.Context) error {
	if err := m.other.log.CatchUp(ctx, m.other.sinks(ignore)); err != nil {
		return fmt.Errorf("topic %s: %w", m.other.log.Topic, err)
	}
	return nil
}

func mirrorRow(e fold.Entry) fold.Note {
	return fold.Note{ID: e.ID, Kind: rowNote, Partition: e.Partition, Offset: e.Offset, Digest: e.Digest}
}

func (m *mirror) scan(ctx context.Context, fn func(fold.Note) error) error {
	if err := m.read(ctx); err != nil {
		return err
	}
	var unseen error
	for i, column := range m.columns {
		if !m.seen[i].Load() && m.other.only == nil {
			unseen = mistake.Errorf("no record of topic %s has the field %q", m.other.log.Topic, column)
		}
	}
	return m.other.table.Join(ctx, func(_ fold.ID, copies []fold.Entry, _ []fold.Note) error {
		for _, e := range copies {
			if compare.IsLive(e) {
				if unseen != nil {
					return unseen
				}
				if err := fn(mirrorRow(e)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (m *mirror) ask(ctx context.Context, q question, out *fold.Notes) error {
	records := fold.NewNotes(m.limits)
	defer records.Close()
	if err := m.read(ctx); err != nil {
		return err
	}
	if err := m.other.fetchNoted(ctx, q.suspects, records); err != nil {
		return err
	}
	return m.other.table.JoinNoted(ctx, func(_ fold.ID, copies []fold.Entry, notes []fold.Note) error {
		for _, e := range copies {
			if !compare.IsLive(e) {
				continue
			}
			n := mirrorRow(e)
			if record := recordOf(notes, &e); record != nil {
				n.Key, _ = m.keys.Record(record.Key)
				n.Value = record.Value
			}
			if err := out.Add(n); err != nil {
				return err
			}
		}
		return nil
	}, q.suspects, records)
}

func (m *mirror) compare(record, row []byte) decode.Difference {
	if m.columns != nil {
		return m.values.Compare(record, m.values.Cells(row, m.columns))
	}
	return m.values.CompareRecords(record, row)
}

func (m *mirror) version(row []byte) (int64, bool) {
	if m.columns != nil {
		return m.values.RowVersion(m.values.Cells(row, m.columns))
	}
	v := m.values.Record(row)
	return v.Version, v.HasVersion
}

func (m *mirror) show(row []byte) string { return m.values.Show(row) }

func (m *mirror) close() { m.other.table.Close() }
