package fold

import (
	"sync"
	"sync/atomic"
)

// Limits share out the memory, in bytes.
type Limits struct {
	Table int64 // for a table's entries, before they spill
	Spool int64 // for each set of notes, and for a spilled table's buffers
	Join  int64 // for what Join brings back at once
}

// A Table is the fold of a topic. Fold is safe for concurrent use.
type Table struct {
	limits Limits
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
func NewTable(limits Limits) *Table {
	limits.Table, limits.Join = min(limits.Table, 128<<30), min(limits.Join, 1<<30) // see numberBits
	return &Table{limits: limits, spool: spool{limit: limits.Spool}}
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

// Fold adds a record. Those of one partition must come in order.
func (t *Table) Fold(e Entry) error {
	s := &t.shards[e.ID.shard()]
	s.Lock()
	defer s.Unlock()
	if s.pending = append(s.pending, e); len(s.pending) < pendingEntries {
		return nil
	}
	return t.drain(s)
}

// Settle folds what is pending. Join does so itself.
func (t *Table) Settle() error {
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
	if grown := s.bytes() - before; grown == 0 || t.held.Add(grown) <= t.limits.Table {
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

// Warm brings the entries of some rows into the cache before they are matched.
func (t *Table) Warm(rows []Note) {
	for i := range rows {
		t.shards[rows[i].ID.shard()].touchSlot(rows[i].ID)
	}
	for i := range rows {
		t.shards[rows[i].ID.shard()].touchEntry(rows[i].ID)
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

// load returns a shard's entries; of a spilled one, only those whose key is picked.
func (t *Table) load(shard int, picked func(ID) bool) (*index, error) {
	if !t.shards[shard].spilled {
		return &t.shards[shard].index, nil
	}
	x := new(index)
	return x, t.spool.read(shard, func(run []byte) {
		for ; len(run) > 0; run = run[entryBytes:] {
			if e := readEntry(run); picked(e.ID) {
				x.fold(e)
			}
		}
	})
}
