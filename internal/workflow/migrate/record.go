package migrate

import (
	"bytes"
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// An author is who wrote a record.
type author uint8

const (
	producer author = iota // anyone but this migration
	byPublish
	byReemit // a producer's record, written again
	byRetire
	byRollback
	fromBackup // read from the file that retire saved
)

var authorNames = map[author]string{byPublish: "publish", byReemit: "re-emit", byRetire: "retire", byRollback: "rollback"}

// speaksForProducer reports whether the record is what a producer wanted the key to be.
func (a author) speaksForProducer() bool { return a == producer || a == byReemit }

// A record is one record of either side.
type record struct {
	key, value []byte
	headers    []byte // packed
	partition  int32
	offset     int64
	time       int64
	by         author
	// seen is the end of the partition as this migration last read it before writing the record.
	seen int64
	// other is the key on the other side, where a note needs it. On a record that publish wrote, it is the old key's id.
	other []byte
	// linked means that other comes from a header that publish wrote, and not from the mapping.
	linked bool
}

// The kinds of note, in the order in which a join gives them.
const (
	savedNote uint8 = iota // a record from retire's file. It comes first, so that whatever the log still has supersedes it
	recordNote
	mappingNote // under an old id: a mappingRow
	linkNote    // under an old id: other is a new key that publish wrote for it, from the record at partition and offset
	liveNote    // under a new id: a live old record that maps to it
	erasedNote  // the same, which retire has erased; its value may be lost
	goneNote    // an old tombstone
	unbornNote  // an old key that maps to it, and has no record
	strayNote   // a live old record that was published to it, and no longer maps
	absentNote  // a link whose old key has no record of a producer's any more; key is that key's id
	suspectNote // it differed in the last round of a verify; offset stands for both sides then
)

func appendPiece(b, piece []byte) []byte {
	if piece == nil {
		return append(b, 0)
	}
	return append(binary.AppendUvarint(b, uint64(len(piece))+1), piece...)
}

func cutPiece(b []byte) (piece, rest []byte) {
	length, n := binary.Uvarint(b)
	if length == 0 {
		return nil, b[n:]
	}
	return b[n:][:length-1], b[n:][length-1:]
}

const linkedBit = 1 << 8

func (r *record) note(id fold.ID, kind uint8) fold.Note {
	packed := make([]byte, 0, len(r.key)+len(r.other)+len(r.headers)+8)
	rest := uint64(r.seen)<<9 | uint64(r.by)
	if r.linked {
		rest |= linkedBit
	}
	return fold.Note{
		ID: id, Kind: kind, Partition: r.partition, Offset: r.offset, Row: r.time, Digest: rest,
		Key: append(appendPiece(appendPiece(packed, r.key), r.other), r.headers...), Value: r.value,
	}
}

func recordOf(n fold.Note) record {
	r := record{value: n.Value, partition: n.Partition, offset: n.Offset, time: n.Row, by: author(n.Digest), seen: int64(n.Digest >> 9), linked: n.Digest&linkedBit != 0}
	r.key, r.headers = cutPiece(n.Key)
	r.other, r.headers = cutPiece(r.headers)
	return r
}

func recordsOf(notes []fold.Note, kind uint8) (records []record) {
	for _, n := range notes {
		if n.Kind == kind {
			records = append(records, recordOf(n))
		}
	}
	return records
}

func (r *record) addHeader(key string, value []byte) {
	r.headers = appendPiece(appendPiece(r.headers, append([]byte{}, key...)), value)
}

func (r *record) unpackHeaders() (headers []kgo.RecordHeader) {
	for rest := r.headers; len(rest) > 0; {
		var key, value []byte
		key, rest = cutPiece(rest)
		value, rest = cutPiece(rest)
		headers = append(headers, kgo.RecordHeader{Key: string(key), Value: value})
	}
	return headers
}

// A cell is what the broker compacts as one thing: one spelling of a key in one partition.
type cell struct {
	// record is what the cell ought to hold. That is its last record, unless that overtook a producer's.
	record
	// overtaken means that the last record is this migration's, and holds something else.
	overtaken bool
	// earlier is the last record with a value, which may be the present one.
	earlier *record
}

// sameSpelling reports whether two keys of one identity are one to the broker, which does not look at headers.
func sameSpelling(a, b []byte) bool {
	_, x := framing.Split(a)
	_, y := framing.Split(b)
	return bytes.Equal(x, y)
}

// cellsOf folds a key's records, which come by partition and offset.
//
// Kafka has no compare-and-set. Instead, each record of the migration says how far
// the partition had been read, and a producer's record from there on was overtaken.
// The log alone shows that, so a run that follows a killed one puts it right.
func cellsOf(records []record) (cells []cell) {
	for i, r := range records {
		at := 0
		for at < len(cells) && (cells[at].partition != r.partition || !sameSpelling(cells[at].key, r.key)) {
			at++
		}
		if at == len(cells) {
			cells = append(cells, cell{record: r})
		} else if c := &cells[at]; r.by != producer && c.by.speaksForProducer() && c.offset >= r.seen {
			c.overtaken = (c.value == nil) != (r.value == nil) || !bytes.Equal(c.value, r.value)
		} else {
			c.record, c.overtaken = r, false
		}
		if r.value != nil {
			cells[at].earlier = &records[i]
		}
	}
	return cells
}

func (c *cell) live() bool { return c.value != nil && c.by != fromBackup }

func (c *cell) erased() bool { return c.by == byRetire || c.by == fromBackup }
