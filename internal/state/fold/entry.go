// Package fold keeps the last record of every key in bounded memory.
//
// It keeps hashes, so its size follows the number of keys and not their length
// or their values. Everything is sharded by key hash. Past a limit the shards go
// to a temporary file, and are brought back one at a time.
package fold

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// An ID is the hash of a key's identity. It has 128 bits because at a hundred
// million keys 64 would collide in one run of a few thousand.
type ID struct{ Hi, Lo uint64 }

// IDOf hashes an identity.
func IDOf(identity []byte) ID { return ID(xxh3.Hash128(identity)) }

const shards = 256

func (id ID) shard() int { return int(id.Hi >> 56) }

// Flags describe a copy.
type Flags uint32

// What a copy's last record is. With none of the first four, it is a live value.
const (
	Tombstone Flags = 1 << iota
	SoftDeleted
	FalseTombstone
	BadValue
	BadKey
	OffPattern
	OffPartitioner
	NoVersion
	Regressed    // its version is below an earlier one's since the last tombstone
	Matched      // a row of the source agrees with it
	Unswept      // with Tombstone: it is a connector's delete event, which the broker takes for a value
	Toasted      // it holds a placeholder for a column
	WrongKey     // it holds a row with another key
	OldTombstone // it is a tombstone that should have removed the earlier records by now

	// What superseded records were.
	HadValue
	HadFalseTombstone
	HadBadValue
	HadRegression
)

// An Entry is one copy of a key: what the broker compacts as one thing, which
// is one spelling in one partition. A sound key has a single copy.
type Entry struct {
	ID        ID
	Digest    uint64
	Version   int64 // the highest since the last tombstone
	Offset    int64
	Partition int32
	Spelling  uint32 // a hash of the key's bytes
	Flags     Flags
}

// Is reports whether the entry has any of the flags.
func (e *Entry) Is(flags Flags) bool { return e.Flags&flags != 0 }

// NeverVersioned is the Version of a copy that has shown none.
const NeverVersioned = -1 << 63

// supersede folds a later record into the entry.
func (e *Entry) supersede(next Entry) {
	next.Flags |= e.Flags & (HadValue | HadFalseTombstone | HadBadValue | HadRegression)
	if !e.Is(Tombstone|FalseTombstone) || e.Is(Unswept) {
		next.Flags |= HadValue
	}
	if e.Is(FalseTombstone) {
		next.Flags |= HadFalseTombstone
	}
	if e.Is(BadValue) {
		next.Flags |= HadBadValue
	}
	if e.Is(Regressed) {
		next.Flags |= HadRegression
	}
	if !next.Is(Tombstone) && next.Version < e.Version {
		if next.Version != NeverVersioned {
			next.Flags |= Regressed
		}
		next.Version = e.Version
	}
	*e = next
}

const entryBytes = 52

var wire = binary.LittleEndian

func (e *Entry) append(b []byte) []byte {
	for _, word := range [...]uint64{e.ID.Hi, e.ID.Lo, e.Digest, uint64(e.Version), uint64(e.Offset), uint64(uint32(e.Partition)) | uint64(e.Spelling)<<32} {
		b = wire.AppendUint64(b, word)
	}
	return wire.AppendUint32(b, uint32(e.Flags))
}

func readEntry(b []byte) Entry {
	return Entry{
		ID: ID{wire.Uint64(b), wire.Uint64(b[8:])}, Digest: wire.Uint64(b[16:]), Version: int64(wire.Uint64(b[24:])), Offset: int64(wire.Uint64(b[32:])),
		Partition: int32(wire.Uint32(b[40:])), Spelling: wire.Uint32(b[44:]), Flags: Flags(wire.Uint32(b[48:])),
	}
}
