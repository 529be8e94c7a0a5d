package sqldb

import (
	"context"
	"fmt"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
)

// A ReplicaProbe says why a server has not caught up, or "" if it has or is no replica.
// It remembers its target from one call to the next.
type ReplicaProbe func(context.Context, Conn) (string, error)

const (
	replicaPoll = 100 * time.Millisecond
	// LooksBeforeTarget makes a probe take its target at the second healthy look. By then, what was on the wire
	// has arrived, and a replica that has just reconnected has heard from its primary.
	LooksBeforeTarget = 2
	// StillBehind is what a probe says of a healthy replica that has not reached its target.
	StillBehind = "it is still behind its primary"
)

func (d *database) CatchUp(ctx context.Context) error {
	if d.Replica == nil {
		return nil
	}
	probe, deadline := d.Replica(), time.Now().Add(d.timeout)
	for looks := 1; ; looks++ {
		var why string
		err := d.do(ctx, func(ctx context.Context, a *attempt) (err error) {
			why, err = probe(ctx, a.Conn)
			return err
		})
		if err != nil || why == "" {
			return err
		}
		if looks >= LooksBeforeTarget && time.Now().After(deadline) {
			return fmt.Errorf("%s is a replica that did not catch up in %s: %s", d.Name, d.timeout, why)
		}
		if !retry.Sleep(ctx, replicaPoll) {
			return ctx.Err()
		}
	}
}
