package decode

import (
	"strconv"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/logical"
)

// Every zone is a whole number of quarter hours from UTC, and none is further than this.
const zoneStep, furthestZone = 15 * time.Minute, 14 * time.Hour

// timeClue looks at a field whose cell is a date and time.
func (p pairing) timeClue(sent []byte) (Clue, bool) {
	theirs, isTime := p.cellClock().read(p.v.textOf(p.cell))
	if !isTime {
		return Clue{}, false
	}
	mine, isTime := p.v.recordClock.read(p.v.textOf(p.mine))
	if isTime && mine.Sub(theirs).Abs() <= furthestZone+time.Second {
		return p.closeTimeClue(mine, theirs)
	}
	count, err := strconv.ParseInt(string(sent), 10, 64)
	if err != nil {
		return Clue{}, false
	}
	// A count in the wrong unit is decades off. One in the right unit may be stale as well.
	const year = 365 * 24 * time.Hour
	if isTime && mine.Sub(theirs).Abs() < year {
		return Clue{}, false
	}
	for _, name := range []string{"timestamp-seconds", "timestamp-millis", "timestamp-micros", "timestamp-nanos"} {
		at, ok := clock{}.read(p.v.textOf(p.as(name, sent).mine))
		if ok && count != 0 && at.Sub(theirs).Abs() < year {
			return p.typed(Clue{Reason: Encoded, Sure: true}, name), true
		}
	}
	return Clue{Reason: Encoded, Sure: true}, !isTime
}

func (p pairing) closeTimeClue(mine, theirs time.Time) (Clue, bool) {
	ahead := mine.Sub(theirs)
	if ahead == 0 { // one instant in two spellings
		return Clue{Reason: Encoded, Sure: true, Setting: SourceZone, Value: "UTC"}, true
	}
	for _, unit := range []time.Duration{time.Microsecond, time.Millisecond, time.Second} {
		if isCoarser(mine, theirs, unit) || isCoarser(theirs, mine, unit) {
			return Clue{Reason: Coarser, Sure: true, Setting: Precision, Value: contract.PrecisionName(unit)}, true
		}
	}
	shift := ahead.Round(zoneStep)
	if shift == 0 || (ahead-shift).Abs() >= time.Second {
		return Clue{}, false
	}
	c := Clue{Reason: Shifted, Amount: int(shift / time.Second)}
	cellReading, cellIsLocal := localReading(p.v.textOf(p.cell))
	myReading, mineIsLocal := localReading(p.v.textOf(p.mine))
	switch {
	case cellIsLocal, p.field.local:
		c.Setting, c.Value = SourceZone, offsetName(cellReading.Sub(mine))
	case mineIsLocal:
		c.Setting, c.Value = ValueZone, offsetName(myReading.Sub(theirs))
	}
	return c, true
}

func isCoarser(a, b time.Time, unit time.Duration) bool {
	return a.Equal(b.Truncate(unit)) || a.Equal(b.Round(unit))
}

// localReading reads a time as UTC, and reports whether it names no zone.
func localReading(text []byte) (time.Time, bool) {
	at, _ := logical.Instant(string(text))
	elsewhere, _ := logical.InstantIn(string(text), time.FixedZone("", 3600))
	return at, !at.Equal(elsewhere)
}

func offsetName(offset time.Duration) string {
	zone := time.FixedZone("", int(offset.Round(zoneStep)/time.Second))
	return time.Unix(0, 0).In(zone).Format("-07:00")
}
