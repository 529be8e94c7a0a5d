package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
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
	pause := r.pace()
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

// comesBack watches the consumer after the last delete. One that was still on an earlier
// probe's records has seemed to keep up, and only now shows this one's last round.
func (r *run) comesBack(ctx context.Context) (bool, error) {
	if r.consumer == nil {
		return false, nil
	}
	for deadline, pause := time.Now().Add(r.o.Settle+slices.Max(r.delays)), r.pace(); ; {
		if held, err := r.look(ctx); held || err != nil || !pause.WaitUntil(ctx, deadline) {
			return held, cmp.Or(err, ctx.Err())
		}
	}
}

// pace keeps the time between two looks small beside the gate.
func (r *run) pace() *retry.Backoff {
	return retry.UpTo(min(max(r.topic.State.Gates.TombstoneP95/50, 10*time.Millisecond), 250*time.Millisecond))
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
