package test

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A partitionLog is one partition's committed records, each a key and a value.
type partitionLog [][2]string

// rebuildsOf returns the state of a consumer with one map, for every order in which it can read the partitions.
func rebuildsOf(state map[string]string, unread []partitionLog) (states []map[string]string) {
	if len(unread) == 0 {
		return []map[string]string{state}
	}
	for i, log := range unread {
		next := maps.Clone(state)
		for _, record := range log {
			if record[1] == "∅" {
				delete(next, record[0])
			} else {
				next[record[0]] = record[1]
			}
		}
		states = append(states, rebuildsOf(next, slices.Concat(unread[:i], unread[i+1:]))...)
	}
	return states
}

// logs reads a topic with a plain consumer. Each partition must end on a record, as it does without transactions.
func (w *world) logs(topic string) []partitionLog {
	w.Helper()
	listed, err := w.admin.ListEndOffsets(w.Context(), w.name(topic))
	w.must(err)
	ends := listed[w.name(topic)]
	logs, unread := make([]partitionLog, len(ends)), 0
	for _, end := range ends {
		unread += int(min(end.Offset, 1))
	}
	cl := w.client(kgo.ConsumeTopics(w.name(topic)), kgo.FetchMaxWait(20*time.Millisecond))
	defer cl.Close()
	for unread > 0 {
		for _, r := range cl.PollFetches(w.Context()).Records() {
			logs[r.Partition] = append(logs[r.Partition], [2]string{string(r.Key), pick(r.Value == nil, "∅", string(r.Value))})
			if r.Offset == ends[r.Partition].Offset-1 {
				unread--
			}
		}
	}
	return logs
}

// rebuildsTo asserts that a consumer with one map ends with these "k=v" pairs, in whichever order it reads the partitions.
func (w *world) rebuildsTo(topic string, pairs ...string) {
	w.Helper()
	want := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		want[key] = value
	}
	for _, state := range rebuildsOf(map[string]string{}, w.logs(topic)) {
		if !maps.Equal(state, want) {
			w.Fatalf("a rebuild of %s gives %v, want %v", topic, state, want)
		}
	}
}
