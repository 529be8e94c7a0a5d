package migrate

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// eachOld passes on the old keys' records that a log has gained. Partitions call fn side by side.
func (r *run) eachOld(ctx context.Context, log *replay.Log, fn func(*replay.Record)) error {
	return r.follow(ctx, log, func(int32) replay.Sink {
		return replay.Sink{Record: func(raw *replay.Record) error {
			if raw.Key != nil && !isProbe(raw) && (!r.m.InPlace() || r.sideOf(raw.Key) == oldSide) {
				fn(raw)
			}
			return nil
		}}
	})
}

var errCutoverFixed = refusal{retiring, "retire has begun, so the cutover cannot be moved", "Finish retire, or roll back."}

func (r *run) cutover(ctx context.Context) error {
	switch {
	case r.ledger.Retire != nil:
		return errCutoverFixed
	case r.ledger.Published.IsZero():
		return refusal{tooEarly, "nothing has been published yet", "Run `topicguard migrate publish`."}
	}
	var first time.Time
	if earlier := r.ledger.Cutover; earlier != nil {
		first, earlier.Carried = cmp.Or(earlier.First, earlier.Time), false // what was mapped since is still to be carried
	}
	s, b, err := r.pending(ctx)
	b.close()
	if err != nil {
		return err
	} else if s.retired.Load() {
		return errCutoverFixed
	}
	c := &cutover{Time: time.Now().UTC(), First: first, Old: slices.Clone(s.oldLog.Ends), New: slices.Clone(s.newLog.Ends)}
	c.Carried = b.Total()+b.leftOut.count == 0 && (s.counts.Collisions == 0 || r.m.Collisions != contract.Fail)
	r.o.Progress("watching the old keys for " + r.o.Settle.String())
	retry.Sleep(ctx, r.o.Settle)
	var written atomic.Int64
	if err := r.eachOld(ctx, s.oldLog, func(*replay.Record) { written.Add(1) }); err != nil {
		return err
	}
	if n := written.Load(); n > 0 {
		return refusal{cause: "old-writes", why: "old keys are still being written: " + phrase.Count(n, "record") + " just now"}
	}
	// A producer that went over to new keys just before this looks the same as one that writes them wrongly.
	if s.ahead > 0 && first.IsZero() {
		message := "producers have already given " + phrase.Count(s.ahead, "new key") + " another state than the old side has, and the cutover exempts those"
		if len(r.ledger.Verifies) > 0 && !r.ledger.agreed() && !r.o.AllowLoss {
			return refusal{cause: "ahead", why: "the last verify did not pass, " + message}
		}
		r.add(rules.MigrateDiffers, finding.Finding{Topic: r.m.To, Level: finding.Warning, Cause: "ahead", Count: s.ahead, Message: message})
	}
	if b.Total() > 0 {
		r.add(rules.MigrateDiffers, finding.Finding{Topic: r.m.To, Level: finding.Warning, Count: b.Total(), Message: "publish has yet to write " + b.String()})
	}
	return r.remember(func(l *ledger) { l.Cutover = c })
}
