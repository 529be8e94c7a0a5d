package migrate

import (
	"context"
	"fmt"
	"time"

	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

func (r *run) rollback(ctx context.Context) error {
	r.result.Writes = new(outcome.Writes)
	s, err := r.reader.survey(ctx, r.file.ledger, true)
	defer s.close()
	if err == nil {
		err = readBackups(s, r.file, r.findings)
	}
	if err != nil {
		return err
	}
	b := newBatch(s, r.m.old)
	defer b.close()
	err = r.reader.translate(ctx, s, func(c cell, _ string) error { return b.addOvertaken(c) })
	if err != nil {
		return err
	}
	planner := rollbackPlanner{s: s, judge: newJudge(r.m, r.file.ledger, time.Now())}
	planner.newTopicLoses = writegate.Retention(r.m.new.topic) != "" || hasLostRecords(s.newLog)
	if err := s.pairs(ctx, planner.judge, func(p *pair) error { return b.add(planner.writes(p)...) }); err != nil {
		return err
	}
	r.result.Counts = &s.counts
	delete(s.problems, collision) // old keys may share a new one
	r.findings.addPlanned(b, r.m.new)
	if err := mayRollBack(b, r.file, r.o.AllowLoss); err != nil {
		return err
	}
	if b.Total() > 0 {
		if err := r.confirm(fmt.Sprintf("Write %s to %s?", b.Writes, r.m.From)); err != nil {
			return err
		}
	}
	out, err := r.openWriter(r.m.old, "rolled-back")
	if err != nil {
		return err
	}
	defer out.gate.Close()
	if err := out.write(ctx, b, s.basis(r.m.new, r.o.AllowLoss), nil); err != nil {
		return err
	}
	if s.problems[missingNew] != nil {
		return nil // the cutover stays, or the next rollback would not know that these keys may have been deleted
	}
	// Whatever was proved or attested was so for the way forward.
	return r.file.save(func(l *ledger) { l.RolledBack, l.Cutover, l.Attested = time.Now().UTC(), nil, nil })
}
