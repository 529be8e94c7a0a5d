package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
)

// batchSize keeps an answer on configs near 2 MB.
const batchSize = 1000

var errLeftOut = errors.New("the broker left it out of its answer")

// An ask sends one request about a batch of names, and calls settle for each
// name that the answer covers. Its own error stands for the other names.
type ask func(ctx context.Context, batch []string, settle func(name string, err error)) error

// gather asks about names in batches until each has a final answer or the time
// is up, and returns the errors by name. A batch that stalls is split, so that
// one slow topic or group does not take the others with it.
func (c *Client) gather(ctx context.Context, names []string, ask ask) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	failed, turns := map[string]error{}, map[string]int{}
	queue := slices.Collect(slices.Chunk(names, batchSize))
	shortest := max(c.Timeout/10, 200*time.Millisecond)
	for patience, pause := shortest, retry.UpTo(time.Second); len(queue) > 0; queue = queue[1:] {
		began := time.Now()
		again, stalled := attempt(ctx, patience, queue[0], ask, failed)
		switch took := time.Since(began); {
		case len(again) == 0 && took > shortest:
			// The broker is slow for everything, so splitting only multiplies the wait.
			patience = max(patience, 2*took)
			queue = slices.AppendSeq(queue[:1:1], slices.Chunk(slices.Concat(queue[1:]...), batchSize))
		case len(again) == 0:
			patience = shortest
		case ctx.Err() != nil: // the rest of the queue fails at once
		case c.Dialer.strandedCount(failed[again[0]]) > 0:
			// Waiting will not help. But a request that any broker can answer gets to the seed in its turn.
			if turns[again[0]]++; turns[again[0]] <= c.Dialer.strandedCount(failed[again[0]]) {
				queue = append(queue, again)
			}
		case stalled:
			// Two stalls running suggest a broker that is slow for everything.
			patience = min(2*patience, c.Timeout)
			queue = slices.AppendSeq(queue, slices.Chunk(again, (len(again)+7)/8))
		default:
			pause.Wait(ctx)
			queue = append(queue, again)
		}
	}
	return failed
}

// keepTrying is gather for a request that has no names.
func (c *Client) keepTrying(ctx context.Context, try func(context.Context) error) error {
	return c.gather(ctx, []string{""}, func(ctx context.Context, _ []string, settle func(string, error)) error {
		settle("", try(ctx))
		return nil
	})[""]
}

// attempt asks once, records the errors, and returns the names worth asking about again.
func attempt(ctx context.Context, patience time.Duration, batch []string, ask ask, failed map[string]error) (again []string, stalled bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers := make(map[string]error, len(batch))
	rest := ctx.Err()
	if rest == nil {
		rest = cmp.Or(ask(ctx, batch, func(name string, err error) { answers[name] = err }), errLeftOut)
	}
	for _, name := range batch {
		err, answered := answers[name]
		if !answered {
			err = rest
		}
		if err == nil {
			delete(failed, name)
			continue
		}
		if failed[name] == nil || !timedOut(err) {
			failed[name] = err // an earlier cause says more than "time is up"
		}
		if Transient(err) {
			again = append(again, name)
		}
	}
	return again, ctx.Err() != nil
}
