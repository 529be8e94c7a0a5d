package schemes

import (
	"context"
	"fmt"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
)

// A replicaProbe says why a server has not caught up, or "" if it has or is no replica.
// It remembers its target from one call to the next.
type replicaProbe func(context.Context, conn) (string, error)

const (
	replicaPoll = 100 * time.Millisecond
	// A target is taken at the second healthy look. By then, what was on the wire
	// has arrived, and a replica that has just reconnected has heard from its primary.
	looksBeforeTarget = 2
	stillBehind       = "it is still behind its primary"
)

func (d *database) CatchUp(ctx context.Context) error {
	if d.replica == nil {
		return nil
	}
	probe, deadline := d.replica(), time.Now().Add(d.timeout)
	for looks := 1; ; looks++ {
		var why string
		err := d.do(ctx, func(ctx context.Context, a *attempt) (err error) {
			why, err = probe(ctx, a.conn)
			return err
		})
		if err != nil || why == "" {
			return err
		}
		if looks >= looksBeforeTarget && time.Now().After(deadline) {
			return fmt.Errorf("%s is a replica that did not catch up in %s: %s", d.name, d.timeout, why)
		}
		if !retry.Sleep(ctx, replicaPoll) {
			return ctx.Err()
		}
	}
}
