package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The right answers come from these plain clients. None of them uses topicguard's code.

func (w *world) client(opts ...kgo.Opt) *kgo.Client {
	cl, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(w.kafka.ListenAddrs()...), kgo.Dialer(w.network.DialContext), kgo.DisableClientMetrics(), kgo.MetadataMinAge(10 * time.Millisecond),
	}, opts...)...)
	w.must(err)
	w.Cleanup(cl.Close)
	return cl
}

// create makes a topic with configs given as key=value.
func (w *world) create(topic string, partitions int32, configs ...string) {
	set := map[string]string{}
	for _, pair := range configs {
		key, value, _ := strings.Cut(pair, "=")
		set[key] = value
	}
	w.note("create %s with %d partitions and %v", topic, partitions, configs)
	w.must(w.kafka.CreateTopic(topic, partitions, set))
}

func (w *world) grow(topic string, partitions int) error {
	w.note("grow %s to %d partitions", topic, partitions)
	resp, err := w.admin.UpdatePartitions(context.Background(), partitions, topic)
	return errors.Join(err, resp.Error())
}

// partitions is 0 for a topic that does not exist.
func (w *world) partitions(topic string) int { return len(w.kafka.PartitionInfos(topic)) }

// produce writes records to the partitions that they name, with acks=all, from a new producer.
func (w *world) produce(records ...*kgo.Record) error {
	cl := w.client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RecordDeliveryTimeout(5*time.Second))
	defer cl.Close()
	return cl.ProduceSync(context.Background(), records...).FirstErr()
}

// read returns each partition's records, as a new read_committed consumer gets them from the start.
func (w *world) read(topic string) [][]*kgo.Record { return w.readAt(w.isolation, topic) }

func (w *world) readAt(level kgo.IsolationLevel, topic string) [][]*kgo.Record {
	partitions := make([][]*kgo.Record, w.partitions(topic))
	if len(partitions) == 0 {
		return nil
	}
	cl := w.client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(level))
	defer cl.Close()
	poll := func(patience time.Duration) []*kgo.Record {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		return cl.PollFetches(ctx).Records()
	}
	for {
		// The clock moves only when all is idle. But a partition may be waiting for its broker's fetch in flight, which takes 5 seconds.
		records := poll(time.Second)
		if len(records) == 0 && !w.reachedEnds(topic, partitions) {
			records = poll(6 * time.Second)
			if len(records) > 0 {
				w.Log("the consumer got some records late")
			}
		}
		if len(records) == 0 {
			return partitions
		}
		for _, r := range records {
			partitions[r.Partition] = append(partitions[r.Partition], r)
		}
	}
}

// reachedEnds reports whether the last offset of each partition has been read. It is false too where that is a marker.
func (w *world) reachedEnds(topic string, partitions [][]*kgo.Record) bool {
	for p, records := range partitions {
		info := w.kafka.PartitionInfo(topic, int32(p))
		if info == nil || info.LogStartOffset == info.HighWatermark {
			continue
		}
		if len(records) == 0 || records[len(records)-1].Offset < info.HighWatermark-1 {
			return false
		}
	}
	return true
}

// rebuilds returns each different state that a consumer with one map can end with, over every order of the partitions.
func rebuilds(partitions [][]*kgo.Record) []map[string]string {
	var states []map[string]string
	var visit func(state map[string]string, unread [][]*kgo.Record)
	visit = func(state map[string]string, unread [][]*kgo.Record) {
		if len(unread) == 0 && !slices.ContainsFunc(states, func(s map[string]string) bool { return maps.Equal(s, state) }) {
			states = append(states, state)
		}
		for i, records := range unread {
			next := maps.Clone(state)
			for _, r := range records {
				if r.Value == nil {
					delete(next, string(r.Key))
				} else {
					next[string(r.Key)] = string(r.Value)
				}
			}
			visit(next, slices.Concat(unread[:i], unread[i+1:]))
		}
	}
	visit(map[string]string{}, slices.DeleteFunc(slices.Clone(partitions), func(records []*kgo.Record) bool { return len(records) == 0 }))
	return states
}
