package drill

import (
	"context"
	"errors"
	"io"

	"github.com/topicguard/topicguard/internal/compare"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/decode"
	"github.com/topicguard/topicguard/internal/export"
	"github.com/topicguard/topicguard/internal/fold"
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
		return write(export.Record{Key: record.Key, Value: record.Value, Partition: e.Partition, Offset: e.Offset})
	}), records)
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

func (x *exportFile) compare(record, row []byte) decode.Difference {
	return x.values.CompareRecords(record, row)
}

func (x *exportFile) show(row []byte) string { return decode.Show(x.topic.State.Value.Format, row) }

func (*exportFile) close() {}
