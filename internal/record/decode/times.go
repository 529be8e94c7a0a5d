package decode

import (
	"bytes"
	"cmp"
	"time"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// A clock is how the times of one side are read. With the zero value, only the cells of a time column are times.
type clock struct {
	zone      *time.Location // of the times that name none
	precision time.Duration
	// local says that a Z means nothing: a database source adds one to the cells of a column that has no zone.
	local bool
}

// isLocal reports whether a column is PostgreSQL's timestamp or MySQL's DATETIME. Debezium sends only those as counts.
func isLocal(column *logical.Type) bool {
	t := cmp.Or(column.Item(), column)
	return t != nil && t.Meaning == logical.Timestamp && t.Unit != 0
}

// Timed makes the decoder compare every date and time as an instant, if the contract states a zone or a precision.
func (v *Values) Timed(recordZone, rowZone *time.Location, precision time.Duration) {
	if recordZone == nil && rowZone == nil && precision == 0 {
		return
	}
	v.recordClock = clock{zone: cmp.Or(recordZone, time.UTC), precision: precision}
	v.rowClock = clock{zone: cmp.Or(rowZone, time.UTC), precision: precision}
	v.clock = v.recordClock
}

func (c clock) stated() bool { return c.zone != nil }

func (c clock) read(text []byte) (time.Time, bool) {
	if len(text) < len("2006-01-02T15:04") || text[4] != '-' || text[13] != ':' {
		return time.Time{}, false
	}
	if c.local {
		text = bytes.TrimSuffix(text, []byte("Z"))
	}
	return logical.InstantIn(string(text), cmp.Or(c.zone, time.UTC))
}

// same allows for rounding too: MySQL rounds a time to its column's precision, where Java cuts it.
func (c clock) same(a, b time.Time) bool {
	unit := c.precision
	return a.Truncate(unit).Equal(b.Truncate(unit)) || a.Round(unit).Equal(b) || b.Round(unit).Equal(a)
}

func hashInstant(at time.Time) uint64 {
	return mix(mix(seedInstant, uint64(at.Unix())), uint64(at.Nanosecond()))
}

func (p pairing) cellClock() clock {
	c := p.v.rowClock
	c.local = p.field.local
	return c
}

// instants returns the two sides of a pairing, if both are times.
func (p pairing) instants() (mine, theirs time.Time, ok bool) {
	mine, ok = p.v.recordClock.read(p.v.textOf(p.mine))
	if ok {
		theirs, ok = p.cellClock().read(p.v.textOf(p.cell))
	}
	return mine, theirs, ok
}

// textOf returns the text of a JSON string, number or boolean, and else nil.
func (v *Values) textOf(json []byte) []byte {
	text, _ := scalarText(nil, &v.side, json)
	return text
}
