// Package units reads and writes durations and sizes as people spell them.
// Its arithmetic is exact: Kafka's "never" is the largest int64 of
// milliseconds, which neither time.Duration nor float64 can hold.
package units

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

type unit struct {
	name string
	size int64
}

var (
	timeUnits = []unit{{"d", 86_400_000}, {"h", 3_600_000}, {"m", 60_000}, {"s", 1000}, {"ms", 1}}
	sizeUnits = []unit{{"TiB", 1 << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}}

	// Only lower case: "1M" could be a minute or a month.
	millisPer = map[string]int64{"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
	bytesPer  = map[string]int64{
		"b": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	}

	plainNumber = regexp.MustCompile(`^[+-]?\d+(_\d+)*(\.\d+)?([eE][+-]?\d{1,2})?$`)
	amount      = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([A-Za-z]+) ?`)
)

// maxLength keeps the exact arithmetic quick.
const maxLength = 100

var errLength = fmt.Errorf("the value has more than %d characters, the limit for a number", maxLength)

// Int reads a whole decimal number, also as 1_000 or as 6.048e+08, which Helm prints.
func Int(text string) (int64, error) {
	if len(text) > maxLength {
		return 0, errLength
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if !plainNumber.MatchString(text) {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	// "1.000" is a thousand in much of the world.
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) == 3 && !strings.ContainsAny(text, "eE") {
		return 0, fmt.Errorf("%q is ambiguous: write the number without a point", text)
	}
	r, _ := new(big.Rat).SetString(strings.ReplaceAll(text, "_", ""))
	return whole(r, text, "number")
}

// Millis reads a duration such as 7d or 1h30m, or a plain number of milliseconds.
func Millis(text string) (int64, error) {
	if len(text) > maxLength {
		return 0, errLength
	}
	if plainNumber.MatchString(text) {
		return Int(text)
	}
	total := new(big.Rat)
	for rest := text; ; {
		m := amount.FindStringSubmatch(rest)
		if m == nil || millisPer[m[2]] == 0 {
			return 0, fmt.Errorf("%q is not a duration such as 7d, 12h, 30m, 10s or 500ms", text)
		}
		total.Add(total, times(m[1], millisPer[m[2]]))
		if rest = rest[len(m[0]):]; rest == "" {
			return whole(total, text, "number of milliseconds")
		}
	}
}

// longestPeriod keeps sums of periods inside time.Duration.
const longestPeriod = 30 * 365 * 24 * time.Hour

// Period reads a duration that is not one of Kafka's *.ms values, and so must have a unit.
func Period(text string) (time.Duration, error) {
	ms, err := Millis(text)
	switch {
	case err != nil:
		return 0, err
	case ms != 0 && plainNumber.MatchString(text):
		return 0, fmt.Errorf("%s needs a unit: s, m, h or d", text)
	case ms > longestPeriod.Milliseconds():
		return 0, fmt.Errorf("%s is longer than 30 years", text)
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// Bytes reads a size such as 8MiB or 1GB (1,000,000,000), or a plain number of bytes.
func Bytes(text string) (int64, error) {
	if len(text) > maxLength {
		return 0, errLength
	}
	if plainNumber.MatchString(text) {
		return Int(text)
	}
	m := amount.FindStringSubmatch(text)
	if m == nil || m[0] != text || bytesPer[strings.ToLower(m[2])] == 0 {
		return 0, fmt.Errorf("%q is not a size such as 512KiB, 8MiB or 1GiB", text)
	}
	return whole(times(m[1], bytesPer[strings.ToLower(m[2])]), text, "number of bytes")
}

// Percent reads 20% as 0.2. A bare number but 0 is refused: it could be either.
func Percent(text string) (float64, error) {
	number, ok := strings.CutSuffix(text, "%")
	f, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !ok && f != 0 || !(f >= 0 && f <= 1e6) {
		return 0, fmt.Errorf("%q is not a percentage such as 20%%", text)
	}
	return f / 100, nil
}

func times(decimal string, factor int64) *big.Rat {
	r, _ := new(big.Rat).SetString(decimal)
	return r.Mul(r, big.NewRat(factor, 1))
}

func whole(r *big.Rat, text, what string) (int64, error) {
	switch {
	case !r.IsInt():
		return 0, fmt.Errorf("%q is not a whole %s", text, what)
	case !r.Num().IsInt64():
		return 0, fmt.Errorf("%q is too large", text)
	}
	return r.Num().Int64(), nil
}

// Duration writes milliseconds exactly, as 7d or 3d12h.
func Duration(ms int64) string {
	if ms <= 0 {
		return strconv.FormatInt(ms, 10)
	}
	var b strings.Builder
	for _, u := range timeUnits {
		if ms >= u.size {
			fmt.Fprintf(&b, "%d%s", ms/u.size, u.name)
			ms %= u.size
		}
	}
	return b.String()
}

// RoughDuration writes a measured time in at most its two largest units.
func RoughDuration(ms int64) string {
	for i, u := range timeUnits[:len(timeUnits)-2] {
		if ms >= u.size {
			return Duration(ms - ms%timeUnits[i+1].size)
		}
	}
	if ms >= 1000 {
		return Duration(ms - ms%1000)
	}
	return fmt.Sprintf("%dms", ms)
}

// Size writes bytes exactly, so that two different values never read alike.
func Size(n int64) string {
	for _, u := range sizeUnits {
		if n > 0 && n%u.size == 0 {
			return fmt.Sprintf("%d%s", n/u.size, u.name)
		}
	}
	return strconv.FormatInt(n, 10)
}

// RoughSize writes a measured size to one decimal place.
func RoughSize(n int64) string {
	for _, u := range sizeUnits {
		if n >= u.size {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/float64(u.size)), ".0") + u.name
		}
	}
	return fmt.Sprintf("%dB", n)
}
