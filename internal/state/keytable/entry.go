package keytable

import "encoding/binary"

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
	Snapshot     // it is a row from one of Debezium's full snapshots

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
	Version   int64 // the highest since the last tombstone. A tombstone has that of the value which it deleted
	Offset    int64
	Partition int32
	Spelling  uint32 // a hash of the key's bytes
	Flags     Flags
}

// Is reports whether the entry has any of the flags.
func (e *Entry) Is(flags Flags) bool { return e.Flags&flags != 0 }

// Live reports whether the copy holds state. A false tombstone counts as the delete that it was meant to be.
func (e *Entry) Live() bool { return !e.Is(Tombstone | SoftDeleted | FalseTombstone) }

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
	// A key that is created again may start from a low version.
	if next.Version < e.Version && (next.Is(Tombstone) || !e.Is(Tombstone)) {
		if next.Version != NeverVersioned && !next.Is(Tombstone) {
			next.Flags |= Regressed
		}
		next.Version = e.Version
	}
	*e = next
}

const entryBytes = 52

var wire = binary.LittleEndian

func (e *Entry) append(b []byte) []byte {
	for _, word := range [...]uint64{e.ID.Hi, e.ID.Lo, e.Digest, uint64(e.Version), uint64(e.Offset)} {
		b = wire.AppendUint64(b, word)
	}
	for _, word := range [...]uint32{uint32(e.Partition), e.Spelling, uint32(e.Flags)} {
		b = wire.AppendUint32(b, word)
	}
	return b
}

func readEntry(b []byte) Entry {
	return Entry{
		ID: readID(b), Digest: wire.Uint64(b[16:]), Version: int64(wire.Uint64(b[24:])), Offset: int64(wire.Uint64(b[32:])),
		Partition: int32(wire.Uint32(b[40:])), Spelling: wire.Uint32(b[44:]), Flags: Flags(wire.Uint32(b[48:])),
	}
}
