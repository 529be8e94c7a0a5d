package probe

import (
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/kafka/replay"
)

func TestP95IsADelayThatWasSeen(t *testing.T) {
	for count, want := range map[int]time.Duration{0: 0, 1: 1, 19: 19, 20: 19, 100: 95} {
		var delays []time.Duration
		for i := count; i > 0; i-- {
			delays = append(delays, time.Duration(i))
		}
		if got := p95(delays); got != want {
			t.Errorf("of %d delays: got %d, want %d", count, got, want)
		}
	}
}

func TestACopyInAnotherPartitionKeepsTheKeyAlive(t *testing.T) {
	s, home, value := newStore(), place{0, "k"}, []byte("v")
	s.add(&replay.Record{Key: []byte("k"), Value: value})
	if !s.holds(home, value) || s.holds(home, nil) {
		t.Error("the store does not hold the value")
	}
	s.add(&replay.Record{Partition: 1, Key: []byte("k"), Value: value})
	s.add(&replay.Record{Offset: 1, Key: []byte("k")})
	if s.holds(home, value) || s.holds(home, nil) {
		t.Error("the copy passes for the value, or for a delete")
	}
}
