package logical

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// Debezium's stand-ins for PostgreSQL's infinite times.
var (
	infiniteTimestamps = map[int64]string{9223372036825200000: "infinity", -9223372036832400000: "-infinity", math.MaxInt64: "infinity", math.MinInt64: "-infinity"}
	infiniteDates      = map[int64]string{2146033979: "infinity", -2147472691: "-infinity"}
	infiniteStarts     = map[string]string{"+292278994": "infinity", "292278994-": "infinity", "-292275055": "-infinity", "+5877611-0": "infinity", "-5877611-0": "-infinity"}
)

func (t *Type) fromCount(dst []byte, n int64) []byte {
	switch perSecond := int64(time.Second / max(t.Unit, 1)); {
	case t.Meaning == Date && infiniteDates[n] != "":
		return quote(dst, infiniteDates[n])
	case t.Meaning == Date && n == int64(int32(n)):
		return quoteTime(dst, time.Unix(n*86400, 0), time.DateOnly)
	case t.Unit == 0:
	case t.Meaning == Timestamp && infiniteTimestamps[n] != "":
		return quote(dst, infiniteTimestamps[n])
	case t.Meaning == Timestamp:
		return quoteTime(dst, time.Unix(n/perSecond, n%perSecond*int64(t.Unit)), time.RFC3339Nano)
	case t.Meaning == Clock && n/perSecond == int64(int32(n/perSecond)):
		return quote(dst, ClockText(time.Duration(n)*t.Unit))
	}
	return nil
}

func quoteTime(dst []byte, at time.Time, layout string) []byte {
	return append(at.UTC().AppendFormat(append(dst, '"'), layout), '"')
}

// ClockText spells a time of day as databases do. MySQL's may be negative, or past 24 hours.
func ClockText(d time.Duration) string {
	if d < 0 {
		return "-" + ClockText(d.Abs())
	}
	return trimFraction(fmt.Sprintf("%02d:%02d:%02d.%09d", d/time.Hour, d/time.Minute%60, d/time.Second%60, d%time.Second))
}

func trimFraction(clock string) string {
	if !strings.Contains(clock, ".") {
		return clock
	}
	return strings.TrimSuffix(strings.TrimRight(clock, "0"), ".")
}

func (t *Type) fromTimeText(dst []byte, text string) []byte {
	if word := infiniteStarts[text[:min(len(text), 10)]]; word != "" && (t.Meaning == Timestamp || t.Meaning == Date) {
		return quote(dst, word)
	}
	switch t.Meaning {
	case Date:
		return quote(dst, strings.TrimSuffix(strings.TrimSuffix(text, "Z"), "T00:00:00"))
	case Clock:
		return quote(dst, trimFraction(strings.TrimSuffix(text, "Z")))
	case ZonedClock:
		if at, err := time.Parse("15:04:05Z07:00", text); err == nil {
			return quoteTime(dst, at, "15:04:05.999999999Z")
		}
	case Timestamp:
		if at, ok := Instant(text); ok {
			return quoteTime(dst, at, time.RFC3339Nano)
		}
	case Interval:
		return microseconds(dst, text)
	}
	return nil
}

var instantLayouts = []string{time.RFC3339Nano, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02T15:04:05Z0700", time.DateTime, "2006-01-02T15:04Z07:00", "2006-01-02T15:04"}

// Instant reads a date with a time. Without a zone it is UTC.
func Instant(text string) (time.Time, bool) { return InstantIn(text, time.UTC) }

// InstantIn reads a date with a time, which is in the given zone unless it names its own.
func InstantIn(text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range instantLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

const part = `(-?\d{1,19}(?:\.\d{1,9})?)`

var (
	isoInterval = regexp.MustCompile(`^P(?:` + part + `Y)?(?:` + part + `M)?(?:` + part + `D)?(?:T(?:` + part + `H)?(?:` + part + `M)?(?:` + part + `S)?)?$`)
	// Debezium takes a year for 365.25 days, and a month for a twelfth of that.
	partSeconds = []int64{31557600, 2629800, 86400, 3600, 60, 1}
)

func microseconds(dst []byte, text string) []byte {
	parts := isoInterval.FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	var sum big.Rat
	for i, seconds := range partSeconds {
		if n, ok := new(big.Rat).SetString(parts[i+1]); ok {
			sum.Add(&sum, n.Mul(n, big.NewRat(seconds*1e6, 1)))
		}
	}
	if sum.IsInt() {
		return sum.Num().Append(dst, 10)
	}
	return append(dst, sum.FloatString(3)...)
}
