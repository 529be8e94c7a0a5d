package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

var errDisagree = refusal{why: "the two sides do not agree now"}

// mayRetire holds retire to its gates. Once it has begun the old side is no longer whole, so only the consumers are judged again.
func (r *run) mayRetire(ctx context.Context) error {
	l := r.file.ledger
	switch {
	case l.Cutover == nil:
		return refusal{tooEarly, "no cutover is recorded", howToMeet["cutover"]}
	case l.Retire == nil && !l.agreed():
		return refusal{tooEarly, "the last verify did not pass, or none was run", "Run `topicguard migrate verify`."}
	}
	for _, gate := range openGates(l, time.Now()) {
		if slices.Contains(r.m.Require, gate.Name) {
			return refusal{unmet, "the migration requires the gate " + gate.Name + ": " + gate.Evidence, howToMeet[gate.Name]}
		}
	}
	if gate := consumersGate(ctx, r.k, r.c, r.m.Migration, l); gate.State == unknown {
		return errors.New(gate.Evidence)
	} else if gate.State == unmet {
		return refusal{"consumers", "not all consumers have moved: " + gate.Evidence, howToMeet["consumers"]}
	}
	if l.Retire != nil {
		return nil
	}
	if err := r.compare(ctx); err != nil {
		return err
	}
	if !r.findings.agreed() {
		return errDisagree
	}
	r.findings.list = nil // retire's own survey tells of unmapped keys again
	return nil
}

func (r *run) retire(ctx context.Context) error {
	if err := r.mayRetire(ctx); err != nil {
		return err
	}
	s, err := r.reader.survey(ctx, r.file.ledger, false)
	defer s.close()
	if err != nil {
		return err
	}
	plan := &retirePlan{batch: newBatch(s, r.m.old), judge: newJudge(r.m, r.file.ledger, time.Now())}
	defer plan.close()
	if err := r.reader.translate(ctx, s, plan.addOld); err != nil {
		return err
	}
	if err := cmp.Or(s.pairs(ctx, plan.judge, plan.addKey), r.o.Registry.Err()); err != nil {
		return err
	}
	r.result.Writes = new(outcome.Writes)
	if plan.Total()+plan.leftOut.count > 0 || s.problems[missingNew] != nil {
		if err := r.confirmRetire(plan); err != nil {
			return err
		}
	}
	out, err := r.openWriter(r.m.old, "retired")
	if err != nil {
		return err
	}
	defer out.gate.Close()
	// A rollback finds the saved file through the record, so that too is on disk before the first tombstone.
	began := func() error {
		return r.file.save(func(l *ledger) {
			l.beginRetire()
			if out.backup.Made() {
				l.Retire.Backups = append(l.Retire.Backups, filepath.Base(out.backup.Path))
			}
		})
	}
	if err := out.write(ctx, plan.batch, s.basis(r.m.new, r.o.AllowLoss), began); err != nil {
		return err
	}
	if n := r.result.Writes.Reemitted + s.late.Load(); n > 0 {
		return refusal{cause: "late-writes", why: lateWrites(n) + ", and those were kept"}
	}
	return r.file.save(func(l *ledger) {
		l.beginRetire()
		l.Retire.Done = time.Now().UTC()
	})
}

// confirmRetire judges the plan, warns of the gates that are still open, and asks.
func (r *run) confirmRetire(plan *retirePlan) error {
	r.findings.addProblems(plan.survey.problems)
	r.findings.addLeftOut(plan.batch)
	if err := plan.mayWrite(r.file.path(), r.o.AllowLoss); err != nil {
		return err
	}
	for i, f := range r.findings.list {
		if f.Level == finding.Error {
			r.findings.list[i].Level = finding.Warning // allowed, or not touched
		}
	}
	if !plan.limit.Known() {
		r.findings.add(rules.MigrateGate, finding.Finding{
			Topic: r.m.From, Level: finding.Warning, Cause: noWayBack,
			Message: "its max.message.bytes cannot be read, so it is not certain that a rollback could write every record",
			Fix:     "Grant DescribeConfigs on " + r.m.From + ".",
		})
	}
	var open []string
	for _, gate := range openGates(r.file.ledger, time.Now()) {
		f := unmetGate(gate)
		f.Level = finding.Warning
		r.findings.add(rules.MigrateGate, f)
		open = append(open, gate.Name)
	}
	question := fmt.Sprintf("Save %s of %s to %s, and write a tombstone for each?",
		phrase.Count(plan.Tombstones, "old key"), r.m.From, r.file.privateDir())
	if open != nil {
		question = "Gates not met: " + strings.Join(open, ", ") + ". " + question
	}
	return r.confirm(question)
}
