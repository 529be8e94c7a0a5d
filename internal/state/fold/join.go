package fold

import (
	"cmp"
	"context"
	"slices"
)

// A Visit is given one key's copies, by partition, and its notes, by kind. Both are valid only during the call.
type Visit func(id ID, copies []Entry, notes []Note) error

// Join visits every key that is in the table or has a note.
func (t *Table) Join(ctx context.Context, visit Visit, notes ...*Notes) error {
	return join(ctx, t, true, notes, visit)
}

// JoinNoted visits every key that has a note.
func (t *Table) JoinNoted(ctx context.Context, visit Visit, notes ...*Notes) error {
	return join(ctx, t, false, notes, visit)
}

// Each visits every key that has a note, with no copies.
func Each(ctx context.Context, visit Visit, notes ...*Notes) error {
	return join(ctx, NewTable(notes[0].limits), false, notes, visit)
}

func join(ctx context.Context, t *Table, all bool, sets []*Notes, visit Visit) error {
	if err := t.Settle(); err != nil {
		return err
	}
	j := joiner{visit: visit}
	for shard := range shards {
		var noted int64
		for _, set := range sets {
			noted += set.spool.size(shard)
		}
		if noted == 0 && !all {
			continue
		}
		// A shard that is itself too large comes back in parts. In memory a note is up to four times its stored size.
		parts := uint64(1 + (4*noted+2*t.spool.size(shard))/t.limits.Join)
		for part := range parts {
			picked := func(id ID) bool { return id.Hi%parts == part }
			err := cmp.Or(ctx.Err(), j.load(t, sets, shard, picked, parts > 1))
			if err == nil {
				err = j.noted()
			}
			if err == nil && all {
				err = j.unnoted(picked)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type joiner struct {
	visit         Visit
	index         *index
	loaded, notes []Note
	seen          []bool // by entry
	numbers       []uint32
	copies        []Entry
}

func (j *joiner) load(t *Table, sets []*Notes, shard int, picked func(ID) bool, some bool) (err error) {
	clear(j.notes)
	clear(j.loaded)
	j.loaded = j.loaded[:0]
	for _, set := range sets {
		if j.loaded, err = set.load(j.loaded, shard, picked, some); err != nil {
			return err
		}
	}
	j.notes = sortNotes(j.notes[:0], j.loaded)
	if j.index, err = t.load(shard, picked); err == nil {
		j.seen = make([]bool, j.index.count)
	}
	return err
}

func (j *joiner) noted() error {
	for rest := j.notes; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].ID == rest[0].ID {
			n++
		}
		if err := j.key(rest[0].ID, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (j *joiner) unnoted(picked func(ID) bool) error {
	for n := range j.index.count {
		var err error
		switch e := j.index.at(n); {
		case j.seen[n] || !picked(e.ID):
		case j.index.several:
			err = j.key(e.ID, nil)
		default:
			j.copies = append(j.copies[:0], *e)
			err = j.visit(e.ID, j.copies, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *joiner) key(id ID, notes []Note) error {
	j.numbers, j.copies = j.index.copies(j.numbers[:0], id), j.copies[:0]
	for _, n := range j.numbers {
		j.seen[n], j.copies = true, append(j.copies, *j.index.at(n))
	}
	if len(j.copies) > 1 {
		slices.SortFunc(j.copies, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
		})
	}
	return j.visit(id, j.copies, notes)
}
