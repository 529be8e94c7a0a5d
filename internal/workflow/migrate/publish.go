package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A publication is what publish would write now.
type publication struct {
	*batch
	ahead     int64 // new keys to which a producer has given another state
	contested bool  // producers write new keys
}

// addKey adds what one new key needs.
func (pub *publication) addKey(j judge, p *pair) error {
	s := pub.survey
	pub.contested = pub.contested || p.byProducer()
	switch state := j.publishing(p, s.counts.Unmapped > 0); state {
	case upToDate:
	case ahead:
		pub.ahead++
	case overtaken:
		return pub.addOvertaken(*p.cell)
	case outdated:
		w := j.update(p, s.newPartitionOf)
		if w.reason == writegate.Absent {
			s.absence.add(p.absent, s.oldLog)
		}
		return pub.add(w)
	default:
		s.problems.addPair(state, p)
	}
	return nil
}

// collided reports whether keys collide with no policy to choose by.
func (pub *publication) collided() bool {
	return pub.survey.counts.Collisions > 0 && pub.survey.m.Collisions == contract.Fail
}

// pending surveys both sides, and returns what publish would write. The caller closes that, also after an error.
// The keeper may be nil.
func (r *run) pending(ctx context.Context, keep *keeper) (*publication, error) {
	s, err := r.reader.survey(ctx, r.file.ledger, false)
	defer s.close()
	pub := &publication{batch: newBatch(s, r.m.new)}
	if err == nil {
		err = r.reader.translate(ctx, s, nil)
	}
	if err == nil {
		j := newJudge(r.m, r.file.ledger, time.Now())
		doubted := s.doubts.damaged() > 0 || s.doubts.remapped > 0
		err = s.pairs(ctx, j, func(p *pair) error {
			if keep != nil {
				if err := keep.add(p, doubted); err != nil {
					return err
				}
			}
			return pub.addKey(j, p)
		})
	}
	if err := cmp.Or(err, r.o.Registry.Err()); err != nil {
		return pub, err
	}
	r.result.Counts = &s.counts
	return pub, nil
}

func (r *run) plan(ctx context.Context) error {
	began := time.Now()
	pub, err := r.pending(ctx, nil)
	defer pub.close()
	if err != nil {
		return err
	}
	r.findings.addPlanned(pub.batch, r.m.old)
	r.result.Writes, r.result.Planned = &pub.Writes, true
	r.result.MinCompactionLag = r.findings.addCompactionLag(time.Since(began))
	if refused, ok := asRefusal(mayPublish(pub.batch, r.file, r.o.AllowLoss)); ok {
		r.findings.add(rules.MigrateGate, finding.Finding{
			Level: finding.Warning, Cause: refused.cause, Message: "publish would stop: " + refused.why, Fix: refused.fix,
		})
	}
	return nil
}

var errRetiring = refusal{retiring, "retire has begun, and publishing now would delete the new keys", ""}

func (r *run) publish(ctx context.Context) error {
	r.result.Writes = &outcome.Writes{}
	out, err := r.openWriter(r.m.new, "published")
	if err != nil {
		return err
	}
	defer out.gate.Close()
	for first := true; ; first = false {
		before, began := *r.result.Writes, time.Now()
		pub, err := r.publishOnce(ctx, out, first)
		if err != nil {
			return err
		}
		if !r.o.Follow {
			if pub.contested || r.result.Writes.Reemitted > 0 {
				r.result.MinCompactionLag = r.findings.addCompactionLag(time.Since(began))
			}
			return nil
		}
		if first || before != *r.result.Writes {
			r.o.Progress(fmt.Sprintf("written so far: %s; %d unmapped, %d in collision, %d too large",
				r.result.Writes, pub.survey.counts.Unmapped, pub.survey.counts.Collisions, pub.leftOut.count))
		}
		if err := awaitChange(ctx, r.k, pub, r.o.Interval); err != nil {
			return err
		}
	}
}

// publishOnce makes one pass.
func (r *run) publishOnce(ctx context.Context, out *writer, first bool) (*publication, error) {
	if err := r.file.load(r.m, r.clusterID); err != nil {
		return nil, err
	} else if r.file.ledger.Retire != nil {
		return nil, errRetiring
	}
	cut := r.file.ledger.Cutover
	pub, err := r.pending(ctx, nil)
	defer pub.close()
	if err != nil {
		return nil, err
	}
	r.findings.list = nil // an earlier pass's are told again if they still hold
	r.findings.addPlanned(pub.batch, r.m.old)
	if err := mayPublish(pub.batch, r.file, r.o.AllowLoss); err != nil {
		return nil, err
	}
	// Later on, a collision may be a changed key whose tombstone is still on its way. Only that key waits.
	if pub.survey.problems[scattered] != nil || pub.collided() && first {
		return nil, refusal{why: "keys collide or would be split, so nothing was written"}
	}
	if first && (pub.Total() > 0 || r.o.Follow) {
		if err := r.confirm(fmt.Sprintf("Write %s to %s?", pub.Writes, r.m.To)); err != nil {
			return nil, err
		}
	}
	if err := r.file.saveSalt(); err != nil {
		return nil, err
	}
	if err := out.write(ctx, pub.batch, pub.survey.basis(r.m.old, r.o.AllowLoss), nil); err != nil {
		return nil, err
	}
	carried := cut != nil && !cut.Carried && !pub.collided() && pub.leftOut.count == 0
	if !first && !carried {
		return pub, nil
	}
	return pub, r.file.save(func(l *ledger) {
		l.Published, l.RolledBack = time.Now().UTC(), time.Time{}
		if carried && l.Cutover != nil && l.Cutover.Time.Equal(cut.Time) {
			l.Cutover.Carried = true
		}
	})
}

// awaitChange waits until the old topic has new records. While keys are unmapped, it is the mapping that may change.
func awaitChange(ctx context.Context, k *kafka.Client, last *publication, interval time.Duration) error {
	s := last.survey
	// Within one topic, the read-back has taken the log further than the survey saw.
	readPast := s.m.InPlace() && last.Total() > 0
	isAt := func(marks []kafka.Offset, end int64) bool { return marks[0].Offset == end }
	for retry.Sleep(ctx, interval) {
		if s.counts.Unmapped > 0 || readPast {
			return nil
		}
		found, _ := k.Offsets(ctx, []string{s.m.From}, kafka.LogEnd) // the next reading reports what is wrong
		if !slices.EqualFunc(found[s.m.From], s.oldLog.Ends, isAt) {
			return nil
		}
	}
	return ctx.Err()
}
