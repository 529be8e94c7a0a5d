package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A run is the probe of one topic.
type run struct {
	k     *kafka.Client
	gate  *writegate.Gate
	o     Options
	topic *contract.Topic
	script
	home   place
	keys   *decode.Keys
	values *decode.Values

	log      *replay.Log // the live reader's
	live     *store
	began    []int64         // the end offsets before the first write
	stopped  bookmark        // the reader that stopped
	consumer source.Presence // nil without probe.observe

	// dirty is whether a value of the probe's may be live, and deleted whether the key is known not to be.
	dirty, deleted bool

	done     []outcome.ProbeStep
	delays   []time.Duration // of the deletes
	findings []finding.Finding
}

// A bookmark is a reader that is not running: its store, and where it goes on.
type bookmark struct {
	store *store
	from  int64
}

func (r *run) bookmark() bookmark { return bookmark{r.live.clone(), r.log.Ends[r.home.partition]} }

func (r *run) close() {
	r.gate.Close()
	if r.consumer != nil {
		_ = r.consumer.Close() // nothing was written
	}
}

// play takes the steps until one fails, since the later ones would prove nothing.
func (r *run) play(ctx context.Context) error {
	if err := r.sweep(ctx); err != nil {
		return err
	}
	r.stopped = r.bookmark()
	for i, s := range r.steps {
		if s.value == nil {
			r.stopped = r.bookmark()
		}
		flips := i == 0 || (s.value == nil) != (r.steps[i-1].value == nil)
		if err := r.take(ctx, s, flips); err != nil || r.findings != nil {
			return err
		}
	}
	return r.lastLook(ctx)
}

// take writes a step and judges each reader. The step flips the key if it makes it appear or disappear.
func (r *run) take(ctx context.Context, s step, flips bool) error {
	sent := time.Now()
	offset, err := r.write(ctx, r.home, s.value)
	if err != nil {
		return err
	}
	r.done = append(r.done, outcome.ProbeStep{Name: s.name, Offset: offset, Readers: map[string]string{}})
	// The consumer comes first, so that the other readers do not add to its delay.
	var arrived bool
	var blind error
	if r.consumer != nil {
		arrived, blind = r.await(ctx, s, flips, sent)
	}
	if err := r.follow(ctx, offset); err != nil {
		return err
	}
	if r.consumer == nil {
		r.timed(s, time.Since(sent))
	} else if blind == nil {
		r.judge("consumer", arrived, fmt.Sprintf("%s %s later", wrongly(s), exactly(r.patience())))
		if arrived && !flips {
			r.done[len(r.done)-1].Readers["consumer"] = "present" // which value it holds cannot be seen
		}
	}
	r.judge("live", r.live.holds(r.home, s.value), wrongly(s))
	// The first replay found no value of the key before began, and a log only loses records.
	// So a bootstrap would come to that offset with an empty store.
	return cmp.Or(blind, r.reread(ctx, "resumed", r.stopped, s), r.reread(ctx, "bootstrap", bookmark{newStore(), r.began[r.home.partition]}, s))
}

// follow brings the live reader past an offset. If others use the key, nothing can be judged.
func (r *run) follow(ctx context.Context, offset int64) error {
	for deadline, pause := time.Now().Add(r.k.Timeout), retry.UpTo(time.Second); ; {
		if _, err := r.log.Advance(ctx, r.sinks(r.live)); err != nil {
			return err
		}
		switch {
		case len(r.live.foreign) > 0 || r.live.last[r.home].offset > offset:
			return errShared
		case r.log.Ends[r.home.partition] > offset:
			return nil
		case !pause.WaitUntil(ctx, deadline):
			return errors.New("the broker took a record and does not show it")
		}
	}
}

var errShared = errors.New("something else wrote the key during the probe; if that was real state, publish it again")

// reread fetches the key's partition anew for a reader that was not running.
func (r *run) reread(ctx context.Context, reader string, b bookmark, s step) error {
	into := b.store.clone()
	err := r.log.Revisit(ctx, func(partition int32, from int64) int64 {
		if partition != r.home.partition {
			return math.MaxInt64
		}
		return max(from, b.from)
	}, r.sinks(into))
	if err == nil {
		r.judge(reader, into.holds(r.home, s.value), wrongly(s))
	}
	return err
}

// lastLook sees that the key stays away from the consumer, and bootstraps once from the first offset.
func (r *run) lastLook(ctx context.Context) error {
	back, err := r.comesBack(ctx)
	if err != nil {
		return err
	}
	fresh := newStore()
	if err := r.catchUp(ctx, replay.New(r.k, r.topic.Name), fresh); err != nil {
		return err
	}
	if err := r.follow(ctx, r.done[len(r.done)-1].Offset); err != nil {
		return err
	}
	if r.judge("bootstrap", fresh.holds(r.home, nil), "still holds the key"); back {
		r.judge("consumer", false, "dropped the key, and then held it again")
	}
	return nil
}

var readerNames = map[string]string{
	"live": "a live reader", "resumed": "a reader that stopped and resumed", "bootstrap": "a bootstrap into an empty store", "consumer": "your consumer",
}

// judge notes what a reader made of the latest step.
func (r *run) judge(reader string, ok bool, otherwise string) {
	s := r.done[len(r.done)-1]
	if s.Readers[reader] = "ok"; ok {
		return
	}
	s.Readers[reader] = "wrong"
	f := finding.Finding{
		Topic: r.topic.Name, Owner: r.topic.Owner, Cause: reader, Partitions: []int32{r.home.partition},
		Message: fmt.Sprintf("after the step %q at offset %d, %s %s", s.Name, s.Offset, readerNames[reader], otherwise),
	}
	r.findings = append(r.findings, rules.Must(rules.ProbeStep).New(r.topic.State.Probe.Pos, f))
}

func wrongly(s step) string {
	if s.value == nil {
		return "still holds the key"
	}
	return "does not hold the value"
}

func (r *run) timed(s step, delay time.Duration) {
	delay = max(delay.Round(time.Millisecond), time.Millisecond)
	if r.done[len(r.done)-1].Seconds = delay.Seconds(); s.value == nil {
		r.delays = append(r.delays, delay)
	}
}

func exactly(d time.Duration) string { return units.Duration(d.Milliseconds()) }
