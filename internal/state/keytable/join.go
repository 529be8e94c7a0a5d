package keytable

import (
	"cmp"
	"context"
	"slices"
)

// A Visit is given one key's copies, by partition. They are valid only during the call, as are the Values of each joined spill.
type Visit func(id ID, copies []Entry) error

// Join visits every key of a range that is in the table or in a spill.
func (t *Table) Join(ctx context.Context, keys Range, visit Visit, spills ...Spilled) error {
	j := joiner{table: t, spills: spills, visit: visit, all: true}
	return j.run(ctx, keys)
}

// JoinSpilled visits every key that is in a spill.
func (t *Table) JoinSpilled(ctx context.Context, visit Visit, spills ...Spilled) error {
	j := joiner{table: t, spills: spills, visit: visit}
	return j.run(ctx, AllKeys)
}

// Each visits every key that is in a spill, in the order of their ids.
func Each(ctx context.Context, visit func(ID) error, spills ...Spilled) error {
	empty := NewTable(spills[0].storage().budget)
	return empty.JoinSpilled(ctx, func(id ID, _ []Entry) error { return visit(id) }, spills...)
}

type joiner struct {
	table  *Table
	spills []Spilled
	visit  Visit
	all    bool // also the keys that only the table has

	index   *index
	seen    []bool // by entry
	numbers []uint32
	copies  []Entry
}

func (j *joiner) run(ctx context.Context, keys Range) error {
	if err := j.table.Flush(); err != nil {
		return err
	}
	for shard := range uint64(shards) {
		part := Range{max(keys.First, shard<<shardBits), min(keys.Last, (shard+1)<<shardBits-1)}
		spilled := slices.ContainsFunc(j.spills, func(s Spilled) bool { return !s.storage().spool.empty(int(shard)) })
		if part.First > part.Last || !spilled && !j.all {
			continue
		}
		if err := j.part(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// part visits a range within one shard. One that does not fit is taken in halves.
func (j *joiner) part(ctx context.Context, keys Range) error {
	fits, err := j.load(keys)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if !fits {
		low, high := keys.Halves()
		if err := j.part(ctx, low); err != nil {
			return err
		}
		return j.part(ctx, high)
	}
	if err := j.visitSpilled(); err != nil || !j.all {
		return err
	}
	return j.visitOthers(keys)
}

func (j *joiner) load(keys Range) (fits bool, err error) {
	for _, s := range j.spills {
		if fits, err := load(s, keys, j.table.budget.Join/int64(len(j.spills))); !fits {
			return false, err
		}
	}
	j.index, err = j.table.load(keys)
	if j.index == nil {
		return false, err
	}
	j.seen = make([]bool, j.index.count)
	return true, nil
}

// visitSpilled merges the spills. It ends with no key's values taken.
func (j *joiner) visitSpilled() error {
	for {
		var id ID
		found := false
		for _, spill := range j.spills {
			if s := spill.storage(); s.next < len(s.items) && (!found || s.items[s.next].id.compare(id) < 0) {
				id, found = s.items[s.next].id, true
			}
		}
		for _, spill := range j.spills {
			spill.take(id)
		}
		if !found {
			return nil
		}
		if err := j.visitKey(id); err != nil {
			return err
		}
	}
}

func (j *joiner) visitOthers(keys Range) error {
	for n := range j.index.count {
		var err error
		switch e := j.index.at(n); {
		case j.seen[n] || !keys.Has(e.ID):
		case j.index.several:
			err = j.visitKey(e.ID)
		default:
			j.copies = append(j.copies[:0], *e)
			err = j.visit(e.ID, j.copies)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *joiner) visitKey(id ID) error {
	j.numbers = j.index.copies(j.numbers[:0], id)
	j.copies = j.copies[:0]
	for _, n := range j.numbers {
		j.seen[n] = true
		j.copies = append(j.copies, *j.index.at(n))
	}
	if len(j.copies) > 1 {
		slices.SortFunc(j.copies, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
		})
	}
	return j.visit(id, j.copies)
}
