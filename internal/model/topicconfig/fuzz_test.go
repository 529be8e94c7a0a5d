package topicconfig

import (
	"maps"
	"slices"
	"strconv"
	"testing"
)

func FuzzValues(f *testing.F) {
	names := append(slices.Sorted(maps.Keys(keys)), "vendor.key", "vendor.ms")
	for i := range names {
		for _, seed := range [][2]string{{"7d", "604800000"}, {"TRUE", "true"}, {" delete,compact,", "compact"}, {"0x1p-1", "0.5"}, {"9007199254740993", "9007199254740992"}, {"9223372036854775808", "9223372036854775807"}} {
			f.Add(uint8(i), seed[0], seed[1])
		}
	}
	f.Fuzz(func(t *testing.T, i uint8, a, b string) {
		name := names[int(i)%len(names)]
		if Equal(name, a, b) != Equal(name, b, a) {
			t.Errorf("%s: the order of %q and %q matters", name, a, b)
		}
		x, err := Normalize(name, a)
		if err != nil {
			return
		}
		if again, err := Normalize(name, x); err != nil || again != x {
			t.Errorf("%s: %q became %q, and then %q, %v", name, a, x, again, err)
		}
		if k, known := keys[name]; known && k.kind == integer {
			if n, err := strconv.ParseInt(x, 10, 64); err != nil || n < k.min || n > k.max {
				t.Errorf("%s: Kafka would refuse %q, from %q", name, x, a)
			}
			if y, err := Normalize(name, b); err == nil && Equal(name, x, y) != (x == y) {
				t.Errorf("%s: %s and %s", name, x, y)
			}
		}
	})
}
