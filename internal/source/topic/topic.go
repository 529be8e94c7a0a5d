// Package topic reads another topic as a source.
package topic

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/base/mistake"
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

// IsElsewhere reports whether a URL starts as kafka://CLUSTER/TOPIC does.
func IsElsewhere(l source.Location) bool {
	return l.Kind == source.Topic && strings.HasPrefix(l.Path, "//")
}

// Elsewhere returns the two names in kafka://CLUSTER/TOPIC.
func Elsewhere(l source.Location) (cluster, name string, err error) {
	cluster, name, _ = strings.Cut(strings.TrimPrefix(l.Path, "//"), "/")
	if cluster == "" || name == "" || strings.ContainsAny(cluster+name, ":@/?") {
		// It is not quoted, since it may hold a password.
		return "", "", mistake.Errorf("a topic on another cluster is kafka://CLUSTER/TOPIC, where CLUSTER is a name under clusters in the contract")
	}
	return cluster, name, nil
}

// Open returns a source.Log. It sends no request, so a missing topic fails only when it is read.
func Open(_ context.Context, c source.Config) (source.Source, error) {
	if IsElsewhere(c.Location) {
		return nil, mistake.Errorf("only a drill can read a topic on another cluster")
	}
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
