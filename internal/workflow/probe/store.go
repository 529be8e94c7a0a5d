package probe

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka/replay"
)

// The values of replay.MarkHeader. Only mark makes a record the probe's own:
// what it put back, and what a migration wrote, is somebody's data.
const (
	mark         = "probe"
	markRestored = "restored"
)

// A place is what the broker compacts as one key.
type place struct {
	partition int32
	key       string
}

// An entry is a record of the reserved key, in any partition or spelling.
type entry struct {
	place
	offset  int64
	value   []byte
	headers []kgo.RecordHeader
	own     bool
}

// A store is a reader's state, as far as the reserved key goes.
type store struct {
	mu   sync.Mutex
	last map[place]entry
	// foreign has the last record at each place that no probe wrote.
	foreign map[place]entry
}

func newStore() *store { return &store{last: map[place]entry{}, foreign: map[place]entry{}} }

func (s *store) clone() *store { return &store{last: maps.Clone(s.last), foreign: map[place]entry{}} }

func (s *store) add(r *replay.Record) {
	e := entry{place: place{r.Partition, string(r.Key)}, offset: r.Offset, value: bytes.Clone(r.Value)}
	e.own = string(r.Header(replay.MarkHeader)) == mark
	for _, h := range r.Headers {
		e.headers = append(e.headers, kgo.RecordHeader{Key: h.Key, Value: bytes.Clone(h.Value)})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last[e.place] = e
	if !e.own {
		s.foreign[e.place] = e
	}
}

// live returns the entries that hold a value, in a fixed order.
func (s *store) live() []entry {
	entries := slices.DeleteFunc(slices.Collect(maps.Values(s.last)), func(e entry) bool { return e.value == nil })
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.offset, b.offset))
	})
	return entries
}

// holds reports whether the store has exactly this value at home and no other copy, or for nil nothing at all.
func (s *store) holds(home place, value []byte) bool {
	live := s.live()
	if value == nil {
		return len(live) == 0
	}
	return len(live) == 1 && live[0].place == home && bytes.Equal(live[0].value, value)
}

// probed reports whether the key was last written by a probe.
func (s *store) probed() bool {
	for _, e := range s.last {
		if e.own {
			return true
		}
	}
	return false
}
