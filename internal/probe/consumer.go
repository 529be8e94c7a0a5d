package probe

import (
	"context"
	"fmt"
	"time"

	"github.com/topicguard/topicguard/internal/retry"
)

// patience goes beyond the gate, so that a late delete can be told from a lost one.
func (r *run) patience() time.Duration { return r.topic.State.Gates.TombstoneP95 + r.k.Timeout }

// await reports whether the user's consumer came to hold the key, or to drop it, as the step asks.
func (r *run) await(ctx context.Context, s step, flips bool, sent time.Time) (bool, error) {
	if !flips {
		// It looks the same before and after, so it gets time to go wrong.
		retry.Sleep(ctx, max(r.o.Settle, 2*time.Duration(r.done[0].Seconds*float64(time.Second))))
	}
	gate, deadline := r.topic.State.Gates.TombstoneP95, time.Now().Add(r.patience())
	pause := retry.UpTo(min(max(gate/50, 10*time.Millisecond), 250*time.Millisecond))
	var notYet time.Duration // when the step was last seen not to have arrived
	for told := false; ; {
		asked := time.Since(sent)
		held, err := r.look(ctx)
		delay := time.Since(sent)
		switch {
		case err != nil:
			return false, err
		case held != (s.value != nil):
			notYet = asked
		case s.value == nil && notYet <= gate && delay > gate && delay-asked > max(gate/2, time.Second):
			return false, fmt.Errorf("probe.observe took %s to answer, so the delete could not be timed", exactly(delay-asked))
		default:
			if flips {
				r.timed(s, delay)
			}
			return true, nil
		}
		if !told && delay > 5*time.Second {
			told = true
			r.o.Progress(fmt.Sprintf("waiting up to %s for your consumer to show the step %q", exactly(r.patience()), s.name))
		}
		if !pause.WaitUntil(ctx, deadline) {
			return false, ctx.Err()
		}
	}
}

// look asks until it has an answer. An error is never taken for absence.
func (r *run) look(ctx context.Context) (bool, error) {
	for deadline, pause := time.Now().Add(r.k.Timeout), retry.UpTo(time.Second); ; {
		held, err := r.consumer.Holds(ctx)
		if err == nil {
			return held, nil
		}
		if !pause.WaitUntil(ctx, deadline) {
			return false, fmt.Errorf("probe.observe: %s", err.Error())
		}
	}
}
