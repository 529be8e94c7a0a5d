package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/kafka/partitioner"
	"github.com/topicguard/topicguard/internal/kafka/replay"
)

// prepare makes sure that the key is free, and gets consent. It writes nothing.
func (r *run) prepare(ctx context.Context) error {
	if spec := r.topic.State.Probe.Observe; spec.URL != "" {
		consumer, err := openObserver(ctx, spec, r.topic.State.Probe.Key, r.o.Getenv, r.k.Timeout)
		if err != nil {
			return fmt.Errorf("probe.observe: %w", err)
		}
		r.consumer = consumer
	}
	if err := r.checkFree(ctx); err != nil {
		return err
	}
	placer := partitioner.OrDefault(r.topic.State.Key.Partitioner)
	r.home = place{placer.Place(r.keyBytes(), len(r.log.Ends)), string(r.keyBytes())}
	if err := r.o.Confirm(r.plan()); err != nil {
		return refusal{err}
	}
	// The answer may have taken a while.
	if err := r.checkFree(ctx); err != nil {
		return err
	}
	r.began = slices.Clone(r.log.Ends)
	clear(r.live.foreign)
	return nil
}

func (r *run) checkFree(ctx context.Context) error {
	if err := r.catchUp(ctx, r.log, r.live); err != nil {
		return err
	}
	for _, e := range r.live.live() {
		if !e.own {
			return refusal{fmt.Errorf("%s holds data that no probe wrote, at partition %d offset %d; reserve another probe.key", r.spelling(e), e.partition, e.offset)}
		}
	}
	if r.consumer == nil {
		return nil
	}
	held, err := r.look(ctx)
	if err == nil && held && !r.live.probed() {
		return refusal{errors.New("your consumer already holds the key, and the topic shows no probe that wrote it; reserve another probe.key, " +
			"or check that probe.observe gives no row, or a 404, for a key that is absent")}
	}
	return err
}

// keyBytes is the reserved key as the broker has it.
func (r *run) keyBytes() []byte {
	_, body := r.keys.Split(r.key)
	return body
}

func (r *run) spelling(e entry) string {
	if e.key == string(r.keyBytes()) {
		return "the key"
	}
	return "another spelling of the key"
}

func (r *run) catchUp(ctx context.Context, log *replay.Log, into *store) error {
	defer r.o.Meter("replaying "+r.topic.Name, func() (int64, int64) { return log.Done.Load(), log.Total.Load() })()
	return log.CatchUp(ctx, r.sinks(into))
}

// leftovers are the copies that a killed probe left where this one will not write.
func (r *run) leftovers() []entry {
	return slices.DeleteFunc(r.live.live(), func(e entry) bool { return e.place == r.home })
}

func (r *run) plan() []string {
	lines := []string{fmt.Sprintf("To write to %s, partition %d, with the key %s and the header %s=%s:",
		r.topic.Name, r.home.partition, r.keys.Show(r.key), replay.MarkHeader, mark)}
	for _, e := range r.leftovers() {
		lines = append(lines, fmt.Sprintf("  %-12s what an earlier probe left at partition %d offset %d", "delete", e.partition, e.offset))
	}
	for _, s := range r.steps[:mainSteps] {
		shown := "a tombstone"
		if s.value != nil {
			shown = cmp.Or(r.values.Show(s.value), "no bytes")
		}
		lines = append(lines, fmt.Sprintf("  %-12s %s", s.name, shown))
	}
	if rounds := (len(r.steps) - mainSteps) / 2; rounds > 0 {
		lines = append(lines, fmt.Sprintf("  then %s of re-create and delete, the first with the empty value", phrase.Count(rounds, "round")))
	}
	return append(lines, "Every consumer of the topic will get these records.")
}
