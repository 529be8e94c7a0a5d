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
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
)

var errCutoverFixed = refusal{retiring, "retire has begun, so the cutover cannot be moved", "Finish retire, or roll back."}

func (r *run) cutover(ctx context.Context) error {
	l := r.file.ledger
	switch {
	case l.Retire != nil:
		return errCutoverFixed
	case l.Published.IsZero():
		return refusal{tooEarly, "nothing has been published yet", howToMeet["published"]}
	}
	var first time.Time
	if earlier := l.Cutover; earlier != nil {
		first = cmp.Or(earlier.First, earlier.Time)
		earlier.Carried = false // what was mapped since is still to be carried
	}
	var keep *keeper
	if r.m.Fields == nil {
		var err error
		if keep, err = newKeeper(r.file.store); err != nil {
			return unsaved(err)
		}
		defer keep.Discard()
	}
	pub, err := r.pending(ctx, keep)
	pub.close()
	s := pub.survey
	if err != nil {
		return err
	} else if s.retired.Load() {
		return errCutoverFixed
	}
	c := &cutover{Time: time.Now().UTC(), First: first, Old: slices.Clone(s.oldLog.Ends), New: slices.Clone(s.newLog.Ends)}
	c.Carried = pub.Total()+pub.leftOut.count == 0 && !pub.collided()
	r.o.Progress("watching the old keys for " + r.o.Settle.String())
	retry.Sleep(ctx, r.o.Settle)
	var written atomic.Int64
	if err := r.reader.eachOld(ctx, s.oldLog, func(*replay.Record) { written.Add(1) }); err != nil {
		return err
	}
	if n := written.Load(); n > 0 {
		return refusal{cause: "old-writes", why: "old keys are still being written: " + phrase.Count(n, "record") + " just now"}
	}
	warn := func(cause string, count int64, message string) {
		r.findings.add(rules.MigrateDiffers, finding.Finding{Topic: r.m.To, Level: finding.Warning, Cause: cause, Count: count, Message: message})
	}
	// A producer that went over to new keys just before this looks the same as one that writes them wrongly.
	if pub.ahead > 0 && first.IsZero() {
		message := "producers have already given " + phrase.Count(pub.ahead, "new key") +
			" another state than the old side has, and the cutover exempts those"
		if len(l.Verifies) > 0 && !l.agreed() && !r.o.AllowLoss {
			return refusal{cause: ahead, why: "the last verify did not pass, " + message}
		}
		warn(ahead, pub.ahead, message)
	}
	if pub.Total() > 0 {
		warn("", pub.Total(), "publish has yet to write "+pub.String())
	}
	return r.recordCutover(c, keep)
}

// recordCutover puts the kept mapping on disk before the record that names it. The keeper may be nil.
func (r *run) recordCutover(c *cutover, keep *keeper) error {
	if keep != nil {
		if err := keep.Commit(); err != nil {
			return unsaved(err)
		}
		c.Mapping = keep.name
	}
	return r.file.save(func(l *ledger) { l.Cutover = c })
}
