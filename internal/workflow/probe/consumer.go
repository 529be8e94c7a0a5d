package probe

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/source"
)

// A consumer is the user's own, seen through probe.observe.
type consumer struct {
	store    source.Presence
	gate     time.Duration // gates.tombstone_p95
	timeout  time.Duration
	progress func(string)
}

// patience goes beyond the gate, so that a late delete can be told from a lost one.
func (c *consumer) patience() time.Duration { return c.gate + c.timeout }

// await reports whether the user's consumer came to hold the key, or to drop it, as the step asks.
func (c *consumer) await(ctx context.Context, s step, sent time.Time) (bool, error) {
	deadline, pause := time.Now().Add(c.patience()), c.pace()
	var notYet time.Duration // when the step was last seen not to have arrived
	for told := false; ; {
		asked := time.Since(sent)
		held, err := c.look(ctx)
		delay := time.Since(sent)
		switch {
		case err != nil:
			return false, err
		case held != (s.value != nil):
			notYet = asked
		case s.value == nil && notYet <= c.gate && delay > c.gate && delay-asked > max(c.gate/2, time.Second):
			return false, fmt.Errorf("probe.observe took %s to answer, so the delete could not be timed", exactly(delay-asked))
		default:
			return true, nil
		}
		if !told && delay > 5*time.Second {
			told = true
			c.progress(fmt.Sprintf("waiting up to %s for your consumer to show the step %q", exactly(c.patience()), s.name))
		}
		if !pause.WaitUntil(ctx, deadline) {
			return false, ctx.Err()
		}
	}
}

// comesBack watches the consumer after the last delete. One that was still on an earlier
// probe's records has seemed to keep up, and only now shows this one's last round.
func (c *consumer) comesBack(ctx context.Context, within time.Duration) (bool, error) {
	for deadline, pause := time.Now().Add(within), c.pace(); ; {
		if held, err := c.look(ctx); held || err != nil || !pause.WaitUntil(ctx, deadline) {
			return held, cmp.Or(err, ctx.Err())
		}
	}
}

// pace keeps the time between two looks small beside the gate.
func (c *consumer) pace() *retry.Backoff {
	return retry.UpTo(min(max(c.gate/50, 10*time.Millisecond), 250*time.Millisecond))
}

// look asks until it has an answer. An error is never taken for absence.
func (c *consumer) look(ctx context.Context) (bool, error) {
	for deadline, pause := time.Now().Add(c.timeout), retry.UpTo(time.Second); ; {
		held, err := c.store.Holds(ctx)
		if err == nil {
			return held, nil
		}
		if !pause.WaitUntil(ctx, deadline) {
			return false, fmt.Errorf("probe.observe: %s", err.Error())
		}
	}
}
