package keytable

import (
	"sync"
	"sync/atomic"
)

// A Table has the last record of each copy of each key. Add is safe for concurrent use.
type Table struct {
	budget Budget
	held   atomic.Int64
	shards [shards]shard
	mu     sync.Mutex
	spool  spool
}

type shard struct {
	sync.Mutex
	index
	// A spilled shard is a log of records, which Join folds. That gives
	// exactly the result of folding them as they come.
	spilled bool
	// pending waits to be folded together, so that its cache misses overlap.
	pending []Entry
}

const pendingEntries = 32

// NewTable returns an empty table.
func NewTable(budget Budget) *Table {
	budget.Table, budget.Join = min(budget.Table, 128<<30), min(budget.Join, 1<<30) // see numberBits
	return &Table{budget: budget, spool: spool{limit: budget.Spill}}
}

// Close frees the table and removes its file.
func (t *Table) Close() {
	t.spool.close()
	for i := range t.shards {
		t.shards[i].index = index{}
	}
}

// Spilled reports whether the table has outgrown its memory.
func (t *Table) Spilled() bool {
	for i := range t.shards {
		if t.shards[i].spilled {
			return true
		}
	}
	return false
}

// Add adds a record. Those of one partition must come in order.
func (t *Table) Add(e Entry) error {
	s := &t.shards[e.ID.shard()]
	s.Lock()
	defer s.Unlock()
	s.pending = append(s.pending, e)
	if len(s.pending) < pendingEntries {
		return nil
	}
	return t.drain(s)
}

// Flush adds what is pending. Join does so itself.
func (t *Table) Flush() error {
	for i := range t.shards {
		if err := t.drain(&t.shards[i]); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) drain(s *shard) error {
	pending := s.pending
	s.pending = pending[:0]
	if s.spilled {
		for i := range pending {
			if err := t.spill(&pending[i]); err != nil {
				return err
			}
		}
		return nil
	}
	before := s.bytes()
	s.warm(pending)
	for _, e := range pending {
		s.fold(e)
	}
	if grown := s.bytes() - before; grown == 0 || t.held.Add(grown) <= t.budget.Table {
		return nil
	}
	// Only this shard goes, so what fits in memory stays there.
	t.held.Add(-s.bytes())
	for n := range s.count {
		if err := t.spill(s.at(n)); err != nil {
			return err
		}
	}
	s.index, s.spilled = index{}, true
	return nil
}

func (t *Table) spill(e *Entry) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.spool.add(e.ID.shard(), e.append)
}

// Warm brings the entries of some keys into the cache before they are matched.
func (t *Table) Warm(ids []ID) {
	for _, id := range ids {
		t.shards[id.shard()].touchSlot(id)
	}
	for _, id := range ids {
		t.shards[id.shard()].touchEntry(id)
	}
}

// Match marks a key as agreeing with a row, if its one copy is a live value with
// that digest and no row has matched it yet. False means that Join must decide.
func (t *Table) Match(id ID, digest uint64) bool {
	var room [2]uint32
	s := &t.shards[id.shard()]
	numbers := s.copies(room[:0], id)
	if len(numbers) != 1 || len(s.pending) > 0 {
		return false
	}
	e := s.at(numbers[0])
	if e.Digest != digest || e.Is(Tombstone|SoftDeleted|FalseTombstone|BadValue|BadKey|Matched) {
		return false
	}
	e.Flags |= Matched
	return true
}

// load returns the entries of the keys in a range within one shard, or nil if they do not fit. It may return others too.
func (t *Table) load(keys Range) (*index, error) {
	s := &t.shards[keys.shard()]
	if !s.spilled {
		return &s.index, nil
	}
	x := new(index)
	whole, err := t.spool.read(keys.shard(), func(run []byte) bool {
		for ; len(run) > 0; run = run[entryBytes:] {
			if keys.Has(readID(run)) {
				x.fold(readEntry(run))
			}
		}
		return x.bytes() <= max(t.budget.Join/2, 2*chunkBytes) || keys.First == keys.Last
	})
	if !whole {
		return nil, err
	}
	return x, nil
}
