package move

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

const journalVersion = 1

// A batch is some partitions that are being moved, and the settings to put back afterwards.
type batch struct {
	Topic      string            `json:"topic"`
	TopicID    string            `json:"topic_id"`
	Replicas   map[int32][]int32 `json:"replicas"` // by partition, as they will be
	TopicHad   values            `json:"topic_had"`
	BrokersHad map[int32]values  `json:"brokers_had"`
	// MinInSync is what min.insync.replicas was lowered to, or "".
	MinInSync string `json:"min_in_sync,omitempty"`
}

// An entry is one record of the journal. Only the last one counts, and it has no batch once that is done.
type entry struct {
	Version int    `json:"topicguard_move"`
	Batch   *batch `json:"batch"`
}

func parseEntry(value []byte) (*batch, error) {
	var e entry
	switch err := json.Unmarshal(value, &e); {
	case e.Version > journalVersion:
		return nil, phrase.TooNew("its last record", e.Version, journalVersion)
	case err != nil || e.Version < 1:
		return nil, errors.New("its last record is not one of topicguard's")
	}
	return e.Batch, nil
}

// A journal is the topic cluster.MoveTopic.
type journal struct {
	k      *kafka.Client
	exists bool
	// unfinished says that the last entry has a batch, or may have.
	unfinished bool
}

func journalError(doing string, err error) error {
	return Stopped{doing + " " + cluster.MoveTopic + ", which keeps the earlier throttles: " + kafka.Explain(err),
		"See that its brokers answer, and that these credentials may create, write, read and delete that topic. Then run the same command again."}
}

func (j *journal) read(ctx context.Context) (*batch, error) {
	j.exists, j.unfinished = true, true
	var last []byte
	_, err := replay.New(j.k, cluster.MoveTopic).Advance(ctx, func(int32) replay.Sink {
		return replay.Sink{Record: func(r *replay.Record) error {
			last = bytes.Clone(r.Value)
			return nil
		}}
	})
	var b *batch
	if err == nil && last != nil {
		b, err = parseEntry(last)
	}
	if err != nil {
		return nil, journalError("reading", err)
	}
	j.unfinished = b != nil
	return b, nil
}

func (j *journal) write(ctx context.Context, b *batch) error {
	if !j.exists {
		if err := j.create(ctx); err != nil {
			return err
		}
	}
	gate, err := writegate.Open(j.k, cluster.MoveTopic, writegate.Limit{})
	if err != nil {
		return err
	}
	defer gate.Close()
	value, err := json.Marshal(entry{journalVersion, b})
	if err == nil {
		_, err = gate.WriteOne(ctx, replay.New(j.k, cluster.MoveTopic), writegate.Change{Key: []byte("batch"), Value: value})
	}
	if err != nil {
		return journalError("writing to", err)
	}
	j.unfinished = b != nil
	return nil
}

// create fails if the topic is there, so that two runs which start together do not both move replicas.
func (j *journal) create(ctx context.Context) error {
	topic := kafka.Change{Topic: cluster.MoveTopic, Partitions: 1, Config: map[string]string{topicconfig.Retention: "-1", topicconfig.MinInSync: "1"}}
	for pause, deadline, first := retry.UpTo(time.Second), time.Now().Add(j.k.Timeout), true; ; first = false {
		err := j.k.Create(ctx, []kafka.Change{topic}, false)[topic.Topic]
		taken := errors.Is(err, kerr.TopicAlreadyExists)
		switch {
		case taken && first:
			return Stopped{"another apply is moving replicas, or was stopped while it did", "Wait for it to end, and run again."}
		case err == nil, taken:
			j.exists = true
			return nil
		case errors.Is(err, kerr.InvalidReplicationFactor) && topic.Replicas == 0:
			topic.Replicas = 1 // there are fewer brokers than their default asks for
		case !kafka.Transient(err) || !pause.WaitUntil(ctx, deadline):
			return journalError("creating", cmp.Or(ctx.Err(), err))
		}
	}
}

// remove waits until the topic is gone, so that the reading after it does not show a move under way.
func (j *journal) remove(ctx context.Context) {
	for pause, deadline := retry.UpTo(time.Second), time.Now().Add(j.k.Timeout); j.exists && !j.unfinished; {
		err := j.k.Delete(ctx, cluster.MoveTopic, "")
		j.exists = !j.k.Read(ctx, cluster.Query{Topics: []string{cluster.MoveTopic}}).Topic(cluster.MoveTopic).Absent()
		// One that stays is harmless, and topic/replicas says how to remove it.
		if j.exists && (err != nil && !kafka.Transient(err) || !pause.WaitUntil(ctx, deadline)) {
			return
		}
	}
}
