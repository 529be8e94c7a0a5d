package units

import (
	"strings"
	"testing"
)

func FuzzPeriodsAndPercentages(f *testing.F) {
	for _, seed := range []string{"1h30m", "-5", "0", "1565w", "20%", "NaN%", "1e9 %", "0.2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := Period(text); err == nil && (d < 0 || d > longestPeriod) {
			t.Errorf("%q is %v", text, d)
		}
		if p, err := Percent(text); err == nil && (!(p >= 0) || p > 0 && !strings.HasSuffix(text, "%")) {
			t.Errorf("%q is %v", text, p)
		}
	})
}

func TestANumberPastTheLimitIsRefused(t *testing.T) {
	long := "0." + strings.Repeat("1", 2_000_000)
	for unit, read := range map[string]func(string) (int64, error){"": Int, "d": Millis, "MiB": Bytes} {
		if _, err := read(long + unit); err == nil || !strings.Contains(err.Error(), "more than 100 characters") {
			t.Errorf("%q: %.100v", unit, err)
		}
	}
}
