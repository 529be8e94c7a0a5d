package topicguard

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka/replay"
)

// Replay passes fn every committed record of a topic, from its first offset to its
// present end, and returns the offset to go on from in each partition. It joins no group.
//
// Records come in order within a partition, and calls never overlap. Fn may keep a
// record, which has its topic, partition, offset, timestamp, key, value and headers.
// A nil value is a tombstone.
//
// If fn fails or the end cannot be reached, there are no offsets, and what fn has
// built is incomplete. Of the options, only [Timeout] applies.
func Replay(ctx context.Context, client *kgo.Client, topic string, fn func(*kgo.Record) error, options ...Option) (map[int32]int64, error) {
	k, err := timed(client, options)
	if err != nil {
		return nil, err
	}
	var (
		mu     sync.Mutex
		failed error // so that another partition does not call fn after it has failed
	)
	sink := replay.Sink{Record: func(r *replay.Record) error {
		record := keep(topic, r)
		mu.Lock()
		defer mu.Unlock()
		if failed = cmp.Or(failed, ctx.Err()); failed == nil {
			failed = fn(record)
		}
		return failed
	}}
	log := replay.New(k, topic)
	if err := log.CatchUp(ctx, func(int32) replay.Sink { return sink }); err != nil {
		return nil, fmt.Errorf("topicguard: replaying %s: %w", topic, cmp.Or(failed, ctx.Err(), err))
	}
	next := map[int32]int64{}
	for partition, end := range log.Ends {
		next[int32(partition)] = end
	}
	return next, nil
}

// keep copies a record out of the fetch's buffer. A nil stays nil, and an empty value stays empty.
func keep(topic string, r *replay.Record) *kgo.Record {
	record := &kgo.Record{
		Topic: topic, Partition: r.Partition, Offset: r.Offset, Timestamp: time.UnixMilli(r.Timestamp),
		Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value),
		LeaderEpoch: -1, // not known; a 0 would be taken for the first epoch if the record were committed
	}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: h.Key, Value: bytes.Clone(h.Value)})
	}
	return record
}
