package scan

import (
	"context"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// Beyond a tenth of the rows, and at least this many, one more scan is cheaper than looking keys up.
const (
	manyKeys    = 10_000
	lookupBatch = 500
)

// A rowReader reads a source in which each row stands for itself: a database, a file or an export.
type rowReader struct {
	src      source.Source
	decoders *Decoders
	only     func(identity []byte) bool
	limiter  *rate.Limiter
	read     atomic.Int64
	scanned  int64 // the live rows of a whole scan
}

func (r *rowReader) Read() int64 { return r.read.Load() }

func (r *rowReader) Close() { _ = r.src.Close() } // it was only read

// live returns the function that decodes a source's rows. With wanted set, it passes on only those keys.
func (r *rowReader) live(ctx context.Context, wanted func(keytable.ID) bool, softDeleted func(keytable.ID) error, fn func(keytable.ID, compare.Row) error) func(source.Row) error {
	return func(in source.Row) error {
		r.read.Add(1)
		if r.limiter != nil {
			if err := r.limiter.Wait(ctx); err != nil {
				return err
			}
		}
		identity, usable := r.decoders.identity(in)
		if !usable && wanted == nil {
			return fn(keytable.ID{}, compare.Row{Count: 1, Number: in.Number})
		}
		id := keytable.IDOf(identity)
		if !usable || wanted != nil && !wanted(id) || r.only != nil && !r.only(identity) {
			return nil
		}
		row := compare.Row{Count: 1, Number: in.Number, Identity: identity}
		state, err := r.decoders.fill(&row, in)
		switch {
		case err != nil:
			return err
		case state == decode.Live, state == decode.Undecodable:
			return fn(id, row)
		case state == decode.SoftDeleted && softDeleted != nil:
			return softDeleted(id)
		}
		return nil
	}
}

func (r *rowReader) catchUp(ctx context.Context) error {
	if db, ok := r.src.(source.Database); ok {
		return db.CatchUp(ctx)
	}
	return nil
}

func (r *rowReader) Scan(ctx context.Context, fn func(keytable.ID, compare.Row) error) error {
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	clear(r.decoders.filled)
	return r.src.Scan(ctx, r.live(ctx, nil, nil, func(id keytable.ID, row compare.Row) error {
		r.scanned++
		decode.CountFilled(r.decoders.filled, row.Cells)
		return fn(id, row)
	}))
}

func (r *rowReader) Lookup(ctx context.Context, keys Keys, out *keytable.Spill[compare.Row]) error {
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	db, ok := r.src.(source.Database)
	if !ok || keys.ByScan || keys.Len() > max(manyKeys, r.scanned/10) {
		return r.src.Scan(ctx, r.live(ctx, keys.Filter.MayHave, keys.SoftDeleted, out.Add))
	}
	var cells [][]string
	asked := map[keytable.ID]bool{}
	ask := func() error {
		err := db.Lookup(ctx, cells, r.live(ctx, func(id keytable.ID) bool { return asked[id] }, keys.SoftDeleted, out.Add))
		cells = nil
		clear(asked)
		return err
	}
	err := keys.Identities(func(id keytable.ID, identity []byte) error {
		cells = append(cells, r.decoders.Keys.Cells(identity)...)
		asked[id] = true
		if len(cells) < lookupBatch {
			return nil
		}
		return ask()
	})
	if err != nil || cells == nil {
		return err
	}
	return ask()
}
