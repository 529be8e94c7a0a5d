package units

import (
	"math"
	"testing"
)

func TestReading(t *testing.T) {
	for _, c := range []struct {
		read func(string) (int64, error)
		good map[string]int64
		bad  []string
	}{
		{Int, map[string]int64{"+007": 7, "010": 10, "1_000": 1000, "6.048e+08": 604800000, "3.0": 3, "9223372036854775807": math.MaxInt64},
			[]string{"", "1.5", "1.000", "1,000", "0x10", "9223372036854775808", "1e99", "7d"}},
		{Millis, map[string]int64{"7d": 604800000, "1h30m": 5400000, "1h 30m": 5400000, "1.5h": 5400000, "2 w": 1209600000, "500ms": 500, "-1": -1},
			[]string{"", "1M", "7 days", "0.5ms", "-1d", "1h30", "999999999999w"}},
		{Bytes, map[string]int64{"8MiB": 8 << 20, "8 mib": 8 << 20, "1Gi": 1 << 30, "1GB": 1e9, "1.5KiB": 1536, "-1": -1},
			[]string{"", "8M", "1,5GiB", "0.1KiB", "1GiB2MiB"}},
	} {
		for text, want := range c.good {
			if got, err := c.read(text); err != nil || got != want {
				t.Errorf("%q = %d, %v; want %d", text, got, err, want)
			}
		}
		for _, text := range c.bad {
			if got, err := c.read(text); err == nil {
				t.Errorf("%q = %d; want an error", text, got)
			}
		}
	}
}

func TestWriting(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(302400000), "3d12h"}, {Duration(1001), "1s1ms"}, {Duration(0), "0"},
		{RoughDuration(302400000 + 61000), "3d12h"}, {RoughDuration(61500), "1m1s"}, {RoughDuration(1500), "1s"}, {RoughDuration(0), "0ms"},
		{Size(8 << 20), "8MiB"}, {Size(1048588), "1048588"}, {RoughSize(630 << 20), "630MiB"}, {RoughSize(1536), "1.5KiB"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func FuzzWrittenValuesReadBack(f *testing.F) {
	for _, seed := range []string{"7d", "8MiB", "1e3", "9223372036854775807", "1h30m"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := Millis(text); err == nil {
			if again, _ := Millis(Duration(n)); again != n {
				t.Errorf("%q: %d became %d", text, n, again)
			}
		}
		if n, err := Bytes(text); err == nil {
			if again, _ := Bytes(Size(n)); again != n {
				t.Errorf("%q: %d became %d", text, n, again)
			}
		}
	})
}
