package migrate

import (
	"context"
	"time"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

func (r *run) status(ctx context.Context) error {
	if r.o.Attest != nil {
		if err := r.file.save(func(l *ledger) { l.attest(r.o.Attest) }); err != nil {
			return err
		}
	}
	l := r.file.ledger
	cut, retired := time.Time{}, time.Time{}
	if l.Cutover != nil {
		cut = l.Cutover.Time
	}
	if l.Retire != nil && l.RolledBack.IsZero() {
		retired = l.Retire.Done
	}
	r.result.Gates = []outcome.Gate{
		recorded("published", observed, l.Published, "publish has not finished"),
		canaryGate(l),
		consumersGate(ctx, r.k, r.c, r.m.Migration, l),
		recorded("cutover", observed, cut, "none is recorded"),
		weekGate(l.Verifies, time.Now()),
		recorded("retired", observed, retired, "retire has not finished"),
		idleGate(ctx, r.reader, l),
	}
	left := 0
	for _, g := range r.result.Gates {
		switch g.State {
		case unknown:
			left++
			fix := "Check that the brokers answer, and that the credentials may describe both topics and all groups. Then run it again."
			r.findings.addUnknown(rules.MigrateGate, finding.Finding{Key: g.Name, Fix: fix}, g.Evidence)
		case unmet:
			left++
			if r.o.RequireDone {
				r.findings.add(rules.MigrateGate, unmetGate(g))
			}
		}
	}
	r.result.GatesLeft = &left
	return nil
}
