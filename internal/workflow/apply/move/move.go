// Package move raises and lowers replica counts, in throttled batches.
//
// Before a batch changes any throttle, the earlier values are written to a topic on the cluster.
// So a run that is killed is finished by the next, also from another machine.
package move

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

// DefaultThrottle is the bytes a second that each broker may copy.
const DefaultThrottle = 50 << 20

// batchPartitions is how many partitions move at once.
const batchPartitions = 20

// Options tune a move.
type Options struct {
	Throttle int64
	// Patience is how long a copy may fail to gain before the run leaves it to itself.
	Patience time.Duration
	Progress func(string)
}

// Stopped is why a move did not start or did not end, and what to do about it.
type Stopped struct{ Why, Remedy string }

func (s Stopped) Error() string { return s.Why }

// A Mover makes one run's moves, one after another.
type Mover struct {
	k       *kafka.Client
	o       Options
	journal journal
	earlier earlier
}

// New returns a mover. The caller closes it.
func New(k *kafka.Client, o Options) *Mover {
	return &Mover{k: k, o: o, journal: journal{k: k}, earlier: earlier{k: k, brokers: map[int32]values{}, topics: map[string]values{}}}
}

// Close removes the journal, unless a batch is unfinished.
func (m *Mover) Close(ctx context.Context) { m.journal.remove(ctx) }

// Resume finishes the batch that an earlier run left, and puts back what that had changed.
func (m *Mover) Resume(ctx context.Context) error {
	b, err := m.journal.read(ctx)
	if err != nil || b == nil {
		return err
	}
	m.earlier.learn(b)
	m.o.Progress("finishing the move of " + b.Topic + " that an earlier apply began, and putting back the settings that it changed")
	v, err := m.look(ctx, b.Topic)
	if err != nil {
		return err
	}
	if v.isMoving(b) {
		if err := m.limitBrokers(ctx, b); err != nil {
			return err
		}
		if err := m.await(ctx, b, &meter{say: m.o.Progress, topic: b.Topic, partitions: len(b.Replicas)}); err != nil {
			return err
		}
	}
	return m.restore(ctx, b)
}

// Replicate gives each partition of a topic so many replicas.
func (m *Mover) Replicate(ctx context.Context, topic string, want int) error {
	progress := &meter{say: m.o.Progress, topic: topic}
	for {
		if m.journal.unfinished {
			return Stopped{"it was not begun, since an earlier batch of partitions is unfinished", runAgain}
		}
		v, moves, err := m.plan(ctx, topic, want)
		if err != nil || len(moves) == 0 {
			return err
		}
		now, later := moves[:min(len(moves), batchPartitions)], moves[min(len(moves), batchPartitions):]
		progress.partitions, progress.later = progress.done+len(moves), plan.BytesOf(topic, v.topic, later, v.layout)
		if err := m.run(ctx, topic, v, now, progress); err != nil {
			return err
		}
		progress.done += len(now)
	}
}

const runAgain = "Run the same command again. It finishes what has begun, and puts the earlier throttles back."

// plan waits out an obstacle for a moment, since a broker may not have heard of the last batch's end.
func (m *Mover) plan(ctx context.Context, topic string, want int) (view, []plan.Move, error) {
	for pause, deadline := retry.UpTo(time.Second), time.Now().Add(m.k.Timeout/5); ; {
		v, err := m.look(ctx, topic)
		if err != nil {
			return v, nil, err
		}
		if !v.topic.Present() {
			return v, nil, Stopped{"the topic was deleted", "Run again."}
		}
		moves, obstacle := plan.NewPlacer(v.racks, v.layout).Moves(topic, v.topic, want)
		if obstacle.Waits == "" {
			return v, moves, nil
		}
		if !pause.WaitUntil(ctx, deadline) {
			return v, nil, Stopped{obstacle.Lacks, obstacle.Remedy + " Then run the same command again."}
		}
	}
}

func (m *Mover) run(ctx context.Context, topic string, v view, moves []plan.Move, progress *meter) error {
	b, changes, err := m.prepare(ctx, topic, v, moves)
	if err != nil {
		return err
	}
	if err := m.journal.write(ctx, b); err != nil {
		return err
	}
	if err = m.throttle(ctx, b, changes); err == nil {
		err = m.k.Reassign(ctx, topic, b.Replicas)
	}
	// Unless the cluster has refused, some of it may have started.
	if err != nil && (kafka.Transient(err) || m.mayBeMoving(ctx, b)) {
		return Stopped{"starting the move: " + kafka.Explain(err), runAgain}
	}
	if err == nil {
		err = m.await(ctx, b, progress)
	}
	if errors.As(err, new(Stopped)) && !errors.Is(err, errUndone) || ctx.Err() != nil {
		return err
	}
	return errors.Join(err, m.restore(ctx, b))
}

func (m *Mover) mayBeMoving(ctx context.Context, b *batch) bool {
	v, err := m.look(ctx, b.Topic)
	return err != nil || v.isMoving(b)
}

// A view is one reading of a topic and the brokers.
type view struct {
	topic  *cluster.Topic
	racks  map[int32]string
	layout cluster.Layout
}

func (m *Mover) look(ctx context.Context, topic string) (view, error) {
	names := []string{topic}
	s := m.k.Read(ctx, cluster.Query{Topics: names, Configs: names})
	v := view{topic: s.Topic(topic), racks: s.Racks}
	if !v.topic.Exists.Known {
		return v, Stopped{v.topic.Exists.Why, runAgain}
	}
	if v.layout = m.k.Layout(ctx, slices.Sorted(maps.Keys(s.Racks))); !v.layout.Seen.Whole {
		return v, Stopped{v.layout.Seen.Why, runAgain}
	}
	return v, nil
}

func (v view) isMoving(b *batch) bool {
	return slices.ContainsFunc(v.layout.Moving[b.Topic], func(id int32) bool { return b.Replicas[id] != nil })
}
