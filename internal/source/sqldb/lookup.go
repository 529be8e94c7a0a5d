package sqldb

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/source"
)

// lookupCells bounds the key cells in one statement. SQLite nests at most 1,000 ORs.
const lookupCells = 1000

// A candidate has, for each of the key's columns, the values that it may hold.
type candidate [][]any

func (d *database) Lookup(ctx context.Context, keys [][]string, fn func(source.Row) error) error {
	// Keys in two batches can match one row, as "A" and "a" may.
	earlier, current := map[string]bool{}, map[string]bool{}
	r := &reader{database: d, hold: d.hold, fn: func(cells [][]byte) error {
		id := string(bytes.Join(cells[:len(d.key)], []byte{0}))
		if earlier[id] {
			return nil
		}
		current[id] = true
		return fn(source.Row{Cells: cells})
	}}
	for some := range slices.Chunk(keys, max(1, lookupCells/len(d.key))) {
		candidates, err := d.candidates(some)
		if err != nil {
			return err
		}
		if err := r.lookup(ctx, candidates); err != nil {
			return err
		}
		maps.Copy(earlier, current)
		clear(current)
	}
	return nil
}

// candidates leaves out keys that plainly cannot be of the columns' types.
func (d *database) candidates(keys [][]string) ([]candidate, error) {
	var all []candidate
	for _, key := range keys {
		if len(key) != len(d.key) {
			return nil, fmt.Errorf("a key to look up has %d parts, not %d", len(key), len(d.key))
		}
		c := make(candidate, len(key))
		for i, text := range key {
			c[i] = d.key[i].Bind(text)
		}
		if !slices.ContainsFunc(c, func(values []any) bool { return len(values) == 0 }) {
			all = append(all, c)
		}
	}
	return all, nil
}

func (r *reader) lookup(ctx context.Context, keys []candidate) error {
	if len(keys) == 0 {
		return nil
	}
	err := r.read(ctx, r.selectKeys(keys))
	if r.stopped != nil || r.size > 0 || causeOf(err) != WrongValue {
		return err
	}
	if keys, err = r.accepted(ctx, keys); err != nil || len(keys) == 0 {
		return err
	}
	return r.read(ctx, r.selectKeys(keys))
}

// accepted leaves out the keys that the server refuses. It reads no row to find
// them, so an error in the user's SQL on some row is never taken for a bad key.
func (d *database) accepted(ctx context.Context, keys []candidate) ([]candidate, error) {
	if err := d.dryRun(ctx, d.selectKeys(keys)); causeOf(err) != WrongValue {
		return keys, err
	}
	if len(keys) == 1 {
		return nil, nil
	}
	left, err := d.accepted(ctx, keys[:len(keys)/2])
	if err != nil {
		return nil, err
	}
	right, err := d.accepted(ctx, keys[len(keys)/2:])
	return slices.Concat(left, right), err
}

func (d *database) selectKeys(keys []candidate) *statement {
	s := d.selectRows()
	if len(d.key) == 1 {
		var values []any
		for _, key := range keys {
			values = append(values, key[0]...)
		}
		s.and(s.among(&d.key[0], values))
		return s
	}
	alternatives := make([]string, len(keys))
	for i, key := range keys {
		parts := make([]string, len(key))
		for j, values := range key {
			parts[j] = s.among(&d.key[j], values)
		}
		alternatives[i] = strings.Join(parts, " AND ")
	}
	s.and("(" + strings.Join(alternatives, " OR ") + ")")
	return s
}
