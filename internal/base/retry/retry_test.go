package retry

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestThePauseDoublesUpToTheLongest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pause := UpTo(50 * time.Millisecond)
		var got []int64
		for range 5 {
			began := time.Now()
			pause.Wait(t.Context())
			got = append(got, time.Since(began).Milliseconds())
		}
		if want := []int64{10, 20, 40, 50, 50}; !slices.Equal(got, want) {
			t.Errorf("paused for %v ms, want %v", got, want)
		}
	})
}

func TestTheLastTryFallsOnTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, pause := time.Now(), Between(time.Second, time.Minute)
		var got []float64
		for pause.WaitUntil(t.Context(), began.Add(10*time.Second)) {
			got = append(got, time.Since(began).Seconds())
		}
		if want := []float64{1, 3, 7, 10}; !slices.Equal(got, want) {
			t.Errorf("tried after %v s, want %v", got, want)
		}
	})
}

func TestAPauseEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		if live := Sleep(ctx, time.Hour); live || time.Since(began) != time.Second {
			t.Errorf("it returned %t after %s", live, time.Since(began))
		}
		if Sleep(ctx, 0) {
			t.Error("a pause of zero hid the end of the context")
		}
	})
}
