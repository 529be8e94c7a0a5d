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
	n.Key, rest = b[noteHeader:][:keyLength], b[noteHeader+keyLength:]
	if valueLength >= 0 {
		n.Value, rest = rest[:valueLength], rest[valueLength:]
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

// load appends a shard's notes on the picked keys.
func (n *Notes) load(notes []Note, shard int, picked func(ID) bool) ([]Note, error) {
	err := n.spool.read(shard, func(run []byte) {
		for len(run) > 0 {
			var note Note
			if note, run = readNote(run); picked(note.ID) {
				note.Key, note.Value = bytes.Clone(note.Key), bytes.Clone(note.Value)
				notes = append(notes, note)
			}
		}
	})
	return notes, err
}

func compareIDs(a, b ID) int { return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo)) }

// sortNotes puts a key's notes together, in an order that does not depend on which partition was read first.
func sortNotes(notes []Note) {
	slices.SortFunc(notes, func(a, b Note) int {
		if a.ID != b.ID {
			return compareIDs(a.ID, b.ID)
		}
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Row, b.Row))
	})
}
