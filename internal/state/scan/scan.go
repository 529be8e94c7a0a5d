// Package scan reads a source as rows by key, in the terms of the topic that it is compared with.
package scan

import (
	"context"
	"errors"

	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/rebuild"
)

// A Reader gives the live rows of a source.
type Reader interface {
	// Scan passes on every row. One without a usable key has the zero ID. A row is valid only during the call.
	Scan(ctx context.Context, fn func(keytable.ID, compare.Row) error) error
	// Lookup adds the present rows of some keys to out, in full. It may add others.
	Lookup(ctx context.Context, keys Keys, out *keytable.Spill[compare.Row]) error
	// Read counts the rows so far. It may be called at any time.
	Read() int64
	// Close closes the source too.
	Close()
}

// Keys are those that a lookup is for.
type Keys struct {
	keytable.Spilled
	Filter keytable.Filter
	// Identities passes on each key whose identity is known.
	Identities func(func(id keytable.ID, identity []byte) error) error
	// ByScan rules out asking for the keys one by one.
	ByScan bool
	// SoftDeleted, if set, is told of each key whose row is a soft delete, and so is not added.
	SoftDeleted func(keytable.ID) error
}

// New reads an open source. Of reading it takes what the two sides have in common.
func New(src source.Source, d *Decoders, reading rebuild.Reading, budget keytable.Budget) Reader {
	if log, ok := src.(source.Log); ok {
		return newLogReader(log, d, reading, budget)
	}
	return &rowReader{src: src, decoders: d, only: reading.Only, limiter: rebuild.Limiter(reading.Rate)}
}

// An Error comes from the source, and not from the topic.
type Error struct{ Err error }

func (e Error) Error() string { return "the source: " + e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// A Range picks the rows of a scan from From up to To, counted from 0. The zero value picks all.
// Ranges divide a source only if it gives its rows in the same order each time, as a file does.
type Range struct{ From, To int64 }

var errRangeEnd = errors.New("the end of the range")

// A Pass reads a source once, against the table of a topic.
type Pass struct {
	Table *keytable.Table
	Rows  Range
	// Keyless is told of each row without a usable key. Seen, if set, is shown all the others.
	Keyless func(compare.Row) error
	Seen    func(compare.Row)
}

// Run returns the checksum of the rows. One that matches leaves only a mark in the table. The others go to unmatched.
func (p Pass) Run(ctx context.Context, src Reader, unmatched *keytable.Spill[compare.Row]) (sum keytable.Checksum, err error) {
	b, place := batch{table: p.Table, unmatched: unmatched, identities: []byte{}}, int64(-1)
	err = src.Scan(ctx, func(id keytable.ID, row compare.Row) error {
		place++
		switch {
		case place < p.Rows.From:
			return nil
		case place == p.Rows.To && p.Rows.To > 0:
			return errRangeEnd
		case id == keytable.ID{}:
			return p.Keyless(row)
		case p.Seen != nil:
			p.Seen(row)
		}
		sum += keytable.Share(id, row.Digest)
		return b.add(id, &row)
	})
	if err == nil || errors.Is(err, errRangeEnd) {
		err = b.match()
	}
	if err != nil {
		return sum, Error{err}
	}
	return sum, nil
}

// A batch is rows that are matched together, so that their cache misses overlap.
type batch struct {
	table      *keytable.Table
	unmatched  *keytable.Spill[compare.Row]
	ids        []keytable.ID
	rows       []compare.Row
	identities []byte
}

const batchRows = 64

func (b *batch) add(id keytable.ID, row *compare.Row) error {
	if row.Identity != nil {
		start := len(b.identities)
		b.identities = append(b.identities, row.Identity...)
		row.Identity = b.identities[start:]
	}
	row.Cells, row.Value = nil, nil
	b.ids = append(b.ids, id)
	b.rows = append(b.rows, *row)
	if len(b.rows) < batchRows {
		return nil
	}
	return b.match()
}

func (b *batch) match() error {
	b.table.Warm(b.ids)
	for i, id := range b.ids {
		if b.table.Match(id, b.rows[i].Digest) {
			continue
		}
		if err := b.unmatched.Add(id, b.rows[i]); err != nil {
			return err
		}
	}
	b.ids, b.rows, b.identities = b.ids[:0], b.rows[:0], b.identities[:0]
	return nil
}
