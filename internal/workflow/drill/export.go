package drill

import (
	"context"
	"errors"
	"io"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// export writes the live keys, which takes a second reading of the topic.
func (r *run) export(ctx context.Context, w io.Writer) error {
	wanted, records := r.side.wishlist(r.figures.Keys), fold.NewNotes(r.limits)
	defer records.Close()
	eachLive := func(fn func(fold.Entry, []fold.Note) error) fold.Visit {
		return func(_ fold.ID, copies []fold.Entry, notes []fold.Note) error {
			for _, e := range copies {
				if compare.IsLive(e) {
					if err := fn(e, notes); err != nil {
						return err
					}
				}
			}
			return nil
		}
	}
	if err := r.side.table.Join(ctx, eachLive(func(e fold.Entry, _ []fold.Note) error { wanted.add(e); return nil })); err != nil {
		return err
	}
	if err := r.side.fetch(ctx, wanted, records); err != nil {
		return err
	}
	write := export.NewWriter(w, r.topic.State, false)
	return r.side.table.Join(ctx, eachLive(func(e fold.Entry, notes []fold.Note) error {
		record := recordOf(notes, &e)
		if record == nil {
			return errors.New("a record was removed from the log during the export")
		}
		out := export.Record{Partition: e.Partition, Offset: e.Offset, PlainKey: r.keys.Plain(record.Key), PlainValue: r.values.Plain(record.Value)}
		out.Key, out.Value = split(&out, framing.KeyHeader, r.keys.Split, record.Key), split(&out, framing.ValueHeader, r.values.Split, record.Value)
		return write(out)
	}), records)
}

// split returns the bytes that the broker has, and puts the header that named their schema back.
func split(out *export.Record, name string, undo func([]byte) (header, body []byte), joined []byte) []byte {
	header, body := undo(joined)
	if header != nil {
		out.Headers = append(out.Headers, export.Header{Key: name, Value: header})
	}
	return body
}

// An exportFile is a truth that an earlier drill wrote.
type exportFile struct {
	*run
	path string
}

func (r *run) openExport(path string, spec contract.Source) error {
	r.truth = &exportFile{r, path}
	return r.decoders(spec.Key, nil, nil)
}

func (x *exportFile) each(ctx context.Context, wanted func(fold.ID) bool, fn func(fold.Note) error) error {
	return export.Read(x.path, x.topic.State, func(number int64, r export.Record) error {
		r.Key, r.Value = x.keys.Join(r.Header(framing.KeyHeader), r.Key), x.values.Join(r.Header(framing.ValueHeader), r.Value)
		identity, _ := x.keys.Record(r.Key)
		n := fold.Note{ID: fold.IDOf(identity), Kind: rowNote, Partition: -1, Row: number, Key: identity, Value: r.Value}
		if err := x.pace(ctx); err != nil || !wanted(n.ID) || x.side.only != nil && !x.side.only(identity) {
			return err
		}
		v := x.values.Record(r.Value)
		if n.Digest = v.Digest; v.State != decode.Live && v.State != decode.Undecodable {
			return nil
		}
		return fn(n)
	})
}

func (x *exportFile) scan(ctx context.Context, fn func(fold.Note) error) error {
	return x.each(ctx, func(fold.ID) bool { return true }, fn)
}

func (x *exportFile) ask(ctx context.Context, q question, out *fold.Notes) error {
	return x.each(ctx, q.filter.MayHave, out.Add)
}

func (x *exportFile) version(row []byte) (int64, bool) {
	v := x.values.Record(row)
	return v.Version, v.HasVersion
}

func (x *exportFile) compare(record, row []byte) decode.Difference {
	return x.values.CompareRecords(record, row)
}

func (x *exportFile) show(row []byte) string { return x.values.Show(row) }

func (*exportFile) close() {}
