package migrate

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A cell is what the broker compacts as one thing: one spelling of a key in one partition.
type cell struct {
	// record is what the cell ought to hold. That is its last record, unless that overtook a producer's.
	record
	// overtaken means that the last record is this migration's, and holds something else.
	overtaken bool
	// otherValue is the last record with a value, unless that is the record above.
	otherValue *record
	// latest is the highest timestamp of all its records.
	latest int64
}

func cellOf(r record) cell { return cell{record: r, latest: r.time} }

func cellFields(c *keytable.Codec, v *cell) {
	recordFields(c, &v.record)
	c.Bool(&v.overtaken)
	keytable.Int(c, &v.latest)
	hasOther := v.otherValue != nil
	c.Bool(&hasOther)
	if hasOther {
		v.otherValue = cmp.Or(v.otherValue, new(record))
		recordFields(c, v.otherValue)
	}
}

// newCells returns a spill that takes each record as a cell of its own.
func newCells(budget keytable.Budget) *keytable.Spill[cell] {
	spill := keytable.NewSpill(budget, cellFields)
	spill.Reduce = mergeLog
	return spill
}

func (c cell) live() bool { return c.value != nil && c.by != fromBackup }

func (c cell) erased() bool { return c.by == byRetire || c.by == fromBackup }

// lastValue returns the last record with a value, or nil.
func (c *cell) lastValue() *record {
	if c.otherValue == nil && c.value != nil {
		return &c.record
	}
	return c.otherValue
}

// extend adds what came next in the log.
//
// Kafka has no compare-and-set. Instead, each record of the migration says how far
// the partition had been read, and a producer's record from there on was overtaken.
// The log alone shows that, so a run that follows a killed one puts it right.
func (c *cell) extend(next cell) {
	latest := max(c.latest, next.latest)
	if next.by != producer && c.by.speaksForProducer() && c.offset >= next.seen {
		c.overtaken = (c.value == nil) != (next.value == nil) || !bytes.Equal(c.value, next.value)
		if next.value != nil {
			c.otherValue = new(next.record)
		}
	} else {
		if last := c.lastValue(); last != nil && next.lastValue() == nil {
			next.otherValue = new(*last)
		}
		*c = next
	}
	c.latest = latest
}

// merge leaves one cell for each partition and spelling, in the order of their first records. It works in place.
func merge(cells []cell) []cell {
	merged := cells[:0]
	for _, next := range cells {
		at := 0
		for at < len(merged) && (merged[at].partition != next.partition || !sameSpelling(merged[at].key, next.key)) {
			at++
		}
		if at == len(merged) {
			merged = append(merged, next)
		} else {
			merged[at].extend(next)
		}
	}
	return merged
}

// mergeLog merges a key's records. Partitions are read side by side, so it sorts by them to give one order.
func mergeLog(cells []cell) []cell {
	cells = merge(cells)
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(a.partition, b.partition) })
	return cells
}

// withSaved puts the records of retire's files before the log's cells, so that whatever the log still has supersedes them.
func withSaved(saved, cells []cell) []cell {
	if len(saved) == 0 {
		return cells
	}
	slices.SortStableFunc(saved, func(a, b cell) int { return a.compare(b.position) })
	return merge(slices.Concat(saved, cells))
}

// sameSpelling reports whether two keys of one identity are one to the broker, which does not look at headers.
func sameSpelling(a, b []byte) bool {
	_, x := framing.Split(a)
	_, y := framing.Split(b)
	return bytes.Equal(x, y)
}
