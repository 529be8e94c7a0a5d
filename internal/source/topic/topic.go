// Package topic reads another topic of the same cluster as a source.
package topic

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

type topic struct {
	client *kafka.Client
	log    *replay.Log
}

// Locate returns the name in a URL of the form kafka:NAME.
func Locate(url, _ string) (name string, ok bool) { return strings.CutPrefix(url, "kafka:") }

// Open returns a source.Log. It sends no request, so a missing topic fails only when it is read.
func Open(_ context.Context, c source.Config) (source.Source, error) {
	own, err := kgo.NewClient(c.Cluster.Kgo.Opts()...)
	if err != nil {
		return nil, err
	}
	client := &kafka.Client{Kgo: own, Timeout: c.Cluster.Timeout, Dialer: c.Cluster.Dialer}
	return &topic{client, replay.New(client, c.Location.Path)}, nil
}

func (t *topic) Columns() []decode.Column { return nil }

func (t *topic) Log() *replay.Log { return t.log }

func (t *topic) Scan(ctx context.Context, fn func(source.Row) error) error {
	var mu sync.Mutex // partitions are read side by side
	var number int64
	var stopped error
	sink := replay.Sink{Record: func(r *replay.Record) error {
		mu.Lock()
		defer mu.Unlock()
		if stopped == nil {
			stopped = ctx.Err()
		}
		if stopped == nil {
			number++
			stopped = fn(source.Row{Number: number, Record: r})
		}
		return stopped
	}}
	err := replay.New(t.client, t.log.Topic).CatchUp(ctx, func(int32) replay.Sink { return sink })
	if err == nil || stopped != nil {
		return stopped
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("topic %s: %w", t.log.Topic, err))
}

func (t *topic) Close() error {
	t.client.Kgo.Close()
	return nil
}
