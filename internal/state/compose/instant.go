package compose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/model/logical"
	"github.com/topicguard/topicguard/internal/record/decode"
)

// A clock is what the contract says of the times in the topic's values.
type clock struct {
	zone      *time.Location // of those that name none; nil is UTC
	precision time.Duration
}

var (
	instantText     = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(?:\.(\d{1,9}))?(Z|[+-][\d:]+)?$`)
	precisionDigits = map[time.Duration]int{0: 9, time.Second: 0, time.Millisecond: 3, time.Microsecond: 6}
	// utcZones has each way to write UTC, by its length.
	utcZones = map[int]string{1: "Z", 3: "+00", 5: "+0000", 6: "+00:00"}
)

// inUTC takes the source's zone out of a cell, where the topic has times. Other text stays, even if it looks like a time.
func (p place) inUTC(f field, cell []byte) (place, []byte) {
	if f.instant == nil {
		return p, cell
	}
	t, examples := logical.Pick(p.schema, p.hint), p.habit.examples()
	allTimes := examples != nil && !slices.ContainsFunc(examples, func(text string) bool { return !instantText.MatchString(text) })
	holdsTimes := t != nil && t.Meaning == logical.Timestamp || !p.isEncoded() && (p.kind == decode.Time || allTimes)
	at, ok := f.instant(textOf(cell))
	if !ok || !holdsTimes {
		return p, cell
	}
	p.kind = decode.Time
	return p, quote(at.UTC().Format(time.RFC3339Nano))
}

// spellInstant writes an instant with the separator, the digits and the form of zone that the samples have.
// It drops only those digits that they lack and the contract does not compare.
func (p place) spellInstant(cell []byte) []byte {
	at, ok := logical.Instant(textOf(cell))
	var first []string
	least, most := 9, precisionDigits[p.clock.precision]
	for _, example := range p.habit.examples() {
		parts := instantText.FindStringSubmatch(example)
		if parts == nil {
			continue
		}
		if first == nil {
			first = parts
		}
		least, most = min(least, len(parts[2])), max(most, len(parts[2]))
	}
	if !ok || first == nil {
		return cell
	}
	fraction := fmt.Sprintf("%09d", at.Nanosecond())[:most]
	fraction = fraction[:max(least, len(strings.TrimRight(fraction, "0")))]
	if fraction != "" {
		fraction = "." + fraction
	}
	separator, zone := first[1], first[3]
	at = at.UTC()
	if zone == "" && p.clock.zone != nil {
		at = at.In(p.clock.zone)
	}
	return quote(at.Format("2006-01-02"+separator+"15:04:05") + fraction + utcZones[len(zone)])
}
