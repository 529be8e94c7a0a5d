package fold

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

// A Note is something known of a key that does not fit an Entry. Its user gives the fields their meaning.
type Note struct {
	ID         ID
	Kind       uint8
	Partition  int32
	Offset     int64
	Row        int64
	Digest     uint64
	Key, Value []byte // a nil Value stays nil
}

const noteHeader = 53

func (n *Note) append(b []byte) []byte {
	for _, word := range [...]uint64{n.ID.Hi, n.ID.Lo, uint64(n.Offset), uint64(n.Row), n.Digest} {
		b = wire.AppendUint64(b, word)
	}
	valueLength := int32(len(n.Value))
	if n.Value == nil {
		valueLength = -1
	}
	for _, word := range [...]int32{n.Partition, int32(len(n.Key)), valueLength} {
		b = wire.AppendUint32(b, uint32(word))
	}
	return append(append(append(b, n.Kind), n.Key...), n.Value...)
}

func readNote(b []byte) (n Note, rest []byte) {
	n = Note{
		ID: ID{wire.Uint64(b), wire.Uint64(b[8:])}, Offset: int64(wire.Uint64(b[16:])), Row: int64(wire.Uint64(b[24:])), Digest: wire.Uint64(b[32:]),
		Partition: int32(wire.Uint32(b[40:])), Kind: b[52],
	}
	keyLength, valueLength := wire.Uint32(b[44:]), int32(wire.Uint32(b[48:]))
	n.Key, rest = b[noteHeader:][:keyLength:keyLength], b[noteHeader+keyLength:]
	if valueLength >= 0 {
		n.Value, rest = rest[:valueLength:valueLength], rest[valueLength:]
	}
	return n, rest
}

// Notes gathers notes by key. Add is safe for concurrent use.
type Notes struct {
	mu     sync.Mutex
	limits Limits
	spool  spool
	count  int64
}

// NewNotes returns an empty set of notes.
func NewNotes(limits Limits) *Notes { return &Notes{limits: limits, spool: spool{limit: limits.Spool}} }

// Close frees the notes and removes their file.
func (n *Notes) Close() { n.spool.close() }

// Len counts the notes.
func (n *Notes) Len() int64 { return n.count }

// Add copies a note in.
func (n *Notes) Add(note Note) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.count++
	return n.spool.add(note.ID.shard(), note.append)
}

// load appends a shard's notes on the picked keys. Where those are only some, they are copied out, so that the rest can go.
func (n *Notes) load(notes []Note, shard int, picked func(ID) bool, some bool) ([]Note, error) {
	err := n.spool.read(shard, func(run []byte) {
		for len(run) > 0 {
			var note Note
			if note, run = readNote(run); picked(note.ID) {
				if some {
					note.Key, note.Value = bytes.Clone(note.Key), bytes.Clone(note.Value)
				}
				notes = append(notes, note)
			}
		}
	})
	return notes, err
}

func compareNotes(a, b Note) int {
	return cmp.Or(cmp.Compare(a.ID.Hi, b.ID.Hi), cmp.Compare(a.ID.Lo, b.ID.Lo),
		cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Row, b.Row))
}

// sortNotes appends notes with each key's together, in an order that does not depend on which partition was
// read first. Notes are large, so it sorts words of some hash bits and a place, and then only the ties.
func sortNotes(sorted, notes []Note) []Note {
	order := make([]uint64, len(notes))
	for i := range notes {
		order[i] = notes[i].ID.Hi>>24<<32 | uint64(i)
	}
	slices.Sort(order)
	start := 0
	for i, word := range order {
		sorted = append(sorted, notes[uint32(word)])
		if i+1 == len(order) || order[i+1]>>32 != word>>32 {
			slices.SortFunc(sorted[start:], compareNotes)
			start = i + 1
		}
	}
	return sorted
}
