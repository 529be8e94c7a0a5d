package sim

import (
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// An event strikes just before one of a run's requests. It runs on the client's goroutine, so it must not call Fatal.
type event struct {
	name   string
	strike func(*process)
	// harmless events change no topic, record or commit.
	harmless       bool
	cutsConnection bool

	at       int        // the request, from 1
	keys     []kmsg.Key // the kinds of request that count; none for all but ApiVersions
	requests atomic.Int64

	also *event // another in the same run, with a count of its own
}

func (e *event) counts(key kmsg.Key) bool {
	if e.keys == nil {
		return key != kmsg.ApiVersions
	}
	return slices.Contains(e.keys, key)
}

// within times the event at one of the first n requests, of the given kinds if there are any.
func (e *event) within(w *world, n int, keys ...kmsg.Key) *event {
	e.at, e.keys = 1+w.IntN(n), keys
	return e
}

func (w *world) topicDeleted(topic string) *event {
	return &event{name: topic + " is deleted", strike: func(*process) { _ = w.kafka.DeleteTopic(topic) }} // it may be absent
}

// topicMadeAgain leaves the topic empty, with its partition count and configs.
func (w *world) topicMadeAgain(topic string) *event {
	return &event{name: topic + " is deleted and made again", strike: func(*process) {
		info, partitions := w.kafka.TopicInfo(topic), w.partitions(topic)
		if info == nil {
			return
		}
		configs := map[string]string{}
		for key, value := range info.Configs {
			configs[key] = *value
		}
		_ = w.kafka.DeleteTopic(topic)
		_ = w.kafka.CreateTopic(topic, int32(partitions), configs) // a client may have been quicker
	}}
}

// topicTruncated removes every record of one partition, as kafka-delete-records does.
func (w *world) topicTruncated(topic string) *event {
	choice := w.Int()
	return &event{name: topic + " is truncated", strike: func(*process) {
		if n := w.partitions(topic); n > 0 {
			_ = w.kafka.DeleteRecords(topic, int32(choice%n), -1) // it may have gone since
		}
	}}
}

func (w *world) leadersMoved() *event {
	return &event{name: "leaders and coordinators move", harmless: true, strike: func(*process) {
		w.kafka.ShufflePartitionLeaders()
		w.kafka.RehashCoordinators()
	}}
}

// requestsFail fails the next few requests of any client, or in effect all until the run ends. Kinds narrow it.
func (w *world) requestsFail(kinds ...kmsg.Key) *event {
	fault := kfake.Fault{
		Keys: kinds,
		Err:  pick(w, kerr.NotLeaderForPartition, kerr.RequestTimedOut, kerr.CoordinatorNotAvailable, kerr.UnknownServerError, kerr.TopicAuthorizationFailed),
		// Not without end: a client that retries at once would keep the virtual clock from moving.
		Count: pick(w, 1, 2, 5, 10_000),
	}
	return &event{name: "requests fail with " + fault.Err.Message, harmless: true, strike: func(p *process) { p.undo = w.kafka.Fault(fault).Remove }}
}

func (w *world) connectionCut() *event {
	return &event{name: "the connection is cut", harmless: true, cutsConnection: true, strike: func(*process) {}}
}

func (w *world) processKilled() *event {
	return &event{name: "the process is killed", harmless: true, strike: (*process).kill}
}

// anyEvent picks what may happen to a topic or to the run, within its first n requests. One time in three it is nil.
func (w *world) anyEvent(topic string, n int) *event {
	if w.oneIn(3) {
		return nil
	}
	return pick(w, w.topicDeleted(topic), w.topicMadeAgain(topic), w.topicTruncated(topic),
		w.leadersMoved(), w.requestsFail(), w.connectionCut(), w.processKilled()).within(w, n)
}
