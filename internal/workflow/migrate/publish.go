package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// pending surveys both sides, and returns what publish would write. The caller closes the batch, also after an error.
func (r *run) pending(ctx context.Context) (*survey, *batch, error) {
	s := r.newSurvey()
	defer s.close()
	b := newBatch(r.destination(s, newSide))
	err := r.survey(ctx, s, nil)
	if err == nil {
		err = r.pairs(ctx, s, func(p *pair) error { return r.decide(s, p, b) })
	}
	if err = cmp.Or(err, r.o.Registry.Err()); err == nil {
		r.result.Counts = &s.counts
	}
	return s, b, err
}

func (r *run) plan(ctx context.Context) error {
	began := time.Now()
	s, b, err := r.pending(ctx)
	defer b.close()
	if err != nil {
		return err
	}
	r.tellPending(s, b)
	r.result.Writes, r.result.Planned = &b.Writes, true
	r.judgeCompactionLag(time.Since(began))
	if refused, ok := asRefusal(r.mayPublish(s, b)); ok {
		r.add(rules.MigrateGate, finding.Finding{Level: finding.Warning, Cause: refused.cause, Message: "publish would stop: " + refused.why, Fix: refused.fix})
	}
	return nil
}

// tellPending reports what publish has found on the keys.
func (r *run) tellPending(s *survey, b *batch) {
	r.tell(s.problems)
	r.tellLeftOut(b)
	r.tellFlaws(&s.doubts, r.m.NewColumns, r.newKeys)
	r.judgeRetention(r.m.From)
}

// judgeCompactionLag names the time for which an overtaken record must outlive the cleaner: a run, with room to start a killed one again.
func (r *run) judgeCompactionLag(reading time.Duration) {
	need := (time.Hour + 10*reading).Truncate(time.Hour).Milliseconds()
	f := finding.Finding{
		Topic: r.m.To, Key: topicconfig.MinCompactionLag, Want: fmt.Sprint(need), Got: r.snapshot.Topic(r.m.To).Value(topicconfig.MinCompactionLag).Value,
		Level: finding.Info, Cause: "compaction-lag",
	}
	f.Message = fmt.Sprintf("beside a producer of new keys, publish needs min.compaction.lag.ms of at least %s, to read back what it overtakes; it is %s",
		units.Duration(need), topicconfig.Human(f.Key, f.Got))
	if got, _ := topicconfig.Int(f.Got); got < need {
		f.Level = finding.Warning
	}
	r.result.MinCompactionLag = need
	r.add(rules.MigrateGate, f)
}

var errRetiring = refusal{retiring, "retire has begun, and publishing now would delete the new keys", ""}

func (r *run) publish(ctx context.Context) error {
	r.result.Writes = &outcome.Writes{}
	out, err := r.openOutlet(r.m.To, "published")
	if err != nil {
		return err
	}
	defer out.gate.Close()
	for first := true; ; first = false {
		before, began := *r.result.Writes, time.Now()
		s, err := r.publishOnce(ctx, out, first)
		if err != nil {
			return err
		}
		if !r.o.Follow {
			if s.contested || r.result.Writes.Reemitted > 0 {
				r.judgeCompactionLag(time.Since(began))
			}
			return nil
		}
		if first || before != *r.result.Writes {
			r.o.Progress(fmt.Sprintf("written so far: %s; %d unmapped, %d in collision, %d too large",
				r.result.Writes, s.counts.Unmapped, s.counts.Collisions, s.leftOut))
		}
		if err := r.awaitChange(ctx, s); err != nil {
			return err
		}
	}
}

// publishOnce makes one pass.
func (r *run) publishOnce(ctx context.Context, out outlet, first bool) (*survey, error) {
	if err := r.reload(); err != nil {
		return nil, err
	} else if r.ledger.Retire != nil {
		return nil, errRetiring
	}
	cut := r.ledger.Cutover
	s, b, err := r.pending(ctx)
	defer b.close()
	if err != nil {
		return nil, err
	}
	r.findings = nil // an earlier pass's are told again if they still hold
	r.tellPending(s, b)
	if err := r.mayPublish(s, b); err != nil {
		return nil, err
	}
	collided := s.counts.Collisions > 0 && r.m.Collisions == contract.Fail
	// Later on, a collision may be a changed key whose tombstone is still on its way. Only that key waits.
	if s.problems[scattered] != nil || collided && first {
		return nil, refusal{why: "keys collide or would be split, so nothing was written"}
	}
	if first && (b.Total() > 0 || r.o.Follow) {
		if err := r.confirm(fmt.Sprintf("Write %s to %s?", b.Writes, r.m.To)); err != nil {
			return nil, err
		}
	}
	if r.unrecorded { // the salt must be on disk before any header depends on it
		salt := r.ledger.Salt
		if err := r.remember(func(*ledger) {}); err != nil {
			return nil, err
		}
		if !bytes.Equal(salt, r.ledger.Salt) {
			return nil, errors.New("another run has just started the migration's record")
		}
	}
	s.wrote, s.leftOut = b.Total() > 0, b.leftOut.count
	if err := r.write(ctx, out, b, r.basis(s, oldSide), nil); err != nil {
		return nil, err
	}
	carried := cut != nil && !cut.Carried && !collided && s.leftOut == 0
	if !first && !carried {
		return s, nil
	}
	return s, r.remember(func(l *ledger) {
		l.Published, l.RolledBack = time.Now().UTC(), time.Time{}
		if carried && l.Cutover != nil && l.Cutover.Time.Equal(cut.Time) {
			l.Cutover.Carried = true
		}
	})
}

// awaitChange waits until the old topic has new records. While keys are unmapped, it is the mapping that may change.
func (r *run) awaitChange(ctx context.Context, s *survey) error {
	for retry.Sleep(ctx, r.o.Interval) {
		if s.counts.Unmapped > 0 || r.m.InPlace() && s.wrote {
			return nil
		}
		found, _ := r.k.Offsets(ctx, []string{r.m.From}, kafka.LogEnd) // the next reading reports what is wrong
		if !slices.EqualFunc(found[r.m.From], s.oldLog.Ends, func(marks []kafka.Offset, end int64) bool { return marks[0].Offset == end }) {
			return nil
		}
	}
	return ctx.Err()
}
