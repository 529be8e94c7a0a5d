package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

// A run is the probe of one topic. It takes the steps in order, and has each reader judged.
type run struct {
	o        Options
	topic    *contract.Topic
	steps    []step
	live     *reader
	writer   *writer
	consumer *consumer // nil without probe.observe
	score    scorecard

	began   int64    // the end of the key's partition before the first write
	stopped bookmark // the reader that stopped
}

// play takes the steps until one fails, since the later ones would prove nothing.
func (r *run) play(ctx context.Context) error {
	if err := r.writer.sweep(ctx); err != nil {
		return err
	}
	for i, s := range r.steps {
		if i == 0 || s.value == nil {
			r.stopped = r.live.bookmark()
		}
		flips := i == 0 || (s.value == nil) != (r.steps[i-1].value == nil)
		if err := r.take(ctx, s, flips); err != nil || r.score.findings != nil {
			return err
		}
	}
	return r.lastLook(ctx)
}

// take writes a step and judges each reader. The step flips the key if it makes it appear or disappear.
func (r *run) take(ctx context.Context, s step, flips bool) error {
	sent, home := time.Now(), r.live.home
	if err := r.writer.write(ctx, home, s.value); err != nil {
		return err
	}
	offset := r.writer.latest.Offset(home.partition)
	r.score.steps = append(r.score.steps, outcome.ProbeStep{Name: s.name, Offset: offset, Readers: map[string]string{}})
	// The consumer comes first, so that the other readers do not add to its delay.
	var arrived bool
	var blind error
	if r.consumer != nil {
		arrived, blind = r.awaitConsumer(ctx, s, flips, sent)
	}
	if err := r.live.follow(ctx, r.writer.latest); err != nil {
		return err
	}
	if r.consumer == nil {
		r.score.timed(s, time.Since(sent))
	} else if blind == nil {
		r.score.judge("consumer", arrived, fmt.Sprintf("%s %s later", wrongly(s), exactly(r.consumer.patience())))
		if arrived && !flips {
			r.score.latest().Readers["consumer"] = "present" // which value it holds cannot be seen
		}
	}
	r.score.judge("live", r.live.store.holds(home, s.value), wrongly(s))
	// The first replay found no value of the key before began, and a log only loses records.
	// So a bootstrap would come to that offset with an empty store.
	return cmp.Or(blind, r.reread(ctx, "resumed", r.stopped, s), r.reread(ctx, "bootstrap", bookmark{newStore(), r.began}, s))
}

// awaitConsumer reports whether the step reached the user's consumer, and times it if it flips the key.
func (r *run) awaitConsumer(ctx context.Context, s step, flips bool, sent time.Time) (bool, error) {
	if !flips {
		// It looks the same before and after, so it gets time to go wrong.
		retry.Sleep(ctx, max(r.o.Settle, 2*time.Duration(r.score.steps[0].Seconds*float64(time.Second))))
	}
	arrived, err := r.consumer.await(ctx, s, sent)
	if arrived && flips {
		r.score.timed(s, time.Since(sent))
	}
	return arrived, err
}

// reread judges a reader that was not running.
func (r *run) reread(ctx context.Context, name string, b bookmark, s step) error {
	store, err := r.live.resume(ctx, b)
	if err == nil {
		r.score.judge(name, store.holds(r.live.home, s.value), wrongly(s))
	}
	return err
}

// lastLook sees that the key stays away from the consumer, and bootstraps once from the first offset.
func (r *run) lastLook(ctx context.Context) (err error) {
	var back bool
	if r.consumer != nil {
		if back, err = r.consumer.comesBack(ctx, r.o.Settle+slices.Max(r.score.delays)); err != nil {
			return err
		}
	}
	fresh := newStore()
	if err := r.live.catchUp(ctx, replay.New(r.live.k, r.topic.Name), fresh); err != nil {
		return err
	}
	if err := r.live.follow(ctx, r.writer.latest); err != nil {
		return err
	}
	r.score.judge("bootstrap", fresh.holds(r.live.home, nil), "still holds the key")
	if back {
		r.score.judge("consumer", false, "dropped the key, and then held it again")
	}
	return nil
}

func wrongly(s step) string {
	if s.value == nil {
		return "still holds the key"
	}
	return "does not hold the value"
}

func (r *run) summary() *outcome.Probe {
	p := &outcome.Probe{
		Topic: r.topic.Name, Partition: r.score.partition, Measured: "broker", Steps: append([]outcome.ProbeStep{}, r.score.steps...),
		Deletes: len(r.score.delays), P95Seconds: p95(r.score.delays).Seconds(), Deleted: r.writer.deleted,
	}
	if r.consumer != nil {
		p.Measured = "consumer"
	}
	return p
}

func (r *run) close() {
	r.writer.gate.Close()
	if r.consumer != nil {
		_ = r.consumer.store.Close() // nothing was written
	}
}
