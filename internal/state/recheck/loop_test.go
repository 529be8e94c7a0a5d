package recheck

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLoopWaitsOnlyForKeysThatDiffer(t *testing.T) {
	for name, c := range map[string]struct {
		left         []Left // at first, and after each round
		looks, waits int
	}{
		"no suspects":      {[]Left{{}}, 0, 0},
		"none differs":     {[]Left{{Keys: 3}, {}}, 1, 0},
		"one clears late":  {[]Left{{3, 3}, {1, 1}, {}}, 2, 2},
		"one never clears": {slices.Repeat([]Left{{1, 1}}, Rounds+2), Rounds, Rounds},
	} {
		synctest.Test(t, func(t *testing.T) {
			looks, announced, began := 0, 0, time.Now()
			loop := Loop{Settle: time.Minute, Announce: func(int64) { announced++ }}
			left, err := loop.Run(t.Context(), c.left[0], func(r Round) (Left, error) {
				looks++
				return c.left[r.Number], nil
			})
			waits := int(time.Since(began) / time.Minute)
			if err != nil || left != c.left[c.looks] || looks != c.looks || waits != c.waits || announced != waits {
				t.Errorf("%s: %d looks and %d waits leave %+v, %v", name, looks, waits, left, err)
			}
		})
	}
}
