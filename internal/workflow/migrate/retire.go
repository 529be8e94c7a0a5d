package migrate

import (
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
	l := r.ledger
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
	if gate := r.consumersGate(ctx); gate.State == unknown {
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
	if !r.agreed() {
		return errDisagree
	}
	r.findings = nil // the survey below tells of unmapped keys again
	return nil
}

// openGates returns the unmet gates that a contract can require. They do not hold up a retire that has begun.
func openGates(l *ledger, now time.Time) []outcome.Gate {
	if l.Retire != nil {
		return nil
	}
	gates := []outcome.Gate{canaryGate(l), weekGate(l.Verifies, now)}
	return slices.DeleteFunc(gates, func(g outcome.Gate) bool { return g.State != unmet })
}

func (r *run) retire(ctx context.Context) error {
	if err := r.mayRetire(ctx); err != nil {
		return err
	}
	s := r.newSurvey()
	defer s.close()
	e := &eraser{run: r, s: s, b: newBatch(r.destination(s, oldSide))}
	defer e.b.close()
	if err := e.plan(ctx); err != nil {
		return err
	}
	r.result.Writes = new(outcome.Writes)
	if e.b.Total()+e.b.leftOut.count > 0 || s.problems[missingNew] != nil {
		if err := e.judge(); err != nil {
			return err
		}
		if err := r.confirmRetire(e.b.Tombstones); err != nil {
			return err
		}
	}
	out, err := r.openOutlet(r.m.From, "retired")
	if err != nil {
		return err
	}
	defer out.gate.Close()
	// A rollback finds the saved file through the record, so that too is on disk before the first tombstone.
	began := func() error {
		return r.remember(func(l *ledger) {
			l.beginRetire()
			if out.backup.Made() {
				l.Retire.Backups = append(l.Retire.Backups, filepath.Base(out.backup.Path))
			}
		})
	}
	if err := r.write(ctx, out, e.b, r.basis(s, newSide), began); err != nil {
		return err
	}
	if n := r.result.Writes.Reemitted + s.late.Load(); n > 0 {
		return refusal{cause: "late-writes", why: "producers wrote " + phrase.Count(n, "record") + " under old keys after the cutover, and those were kept"}
	}
	return r.remember(func(l *ledger) {
		l.beginRetire()
		l.Retire.Done = time.Now().UTC()
	})
}

func (l *ledger) beginRetire() {
	if l.Retire == nil {
		l.Retire = &retirement{Began: time.Now().UTC()}
	}
	l.Retire.Done = time.Time{}
}

// confirmRetire warns of the gates that are still open, and asks.
func (r *run) confirmRetire(keys int64) error {
	var open []string
	for _, gate := range openGates(r.ledger, time.Now()) {
		f := unmetGate(gate)
		f.Level = finding.Warning
		r.add(rules.MigrateGate, f)
		open = append(open, gate.Name)
	}
	question := fmt.Sprintf("Save %s of %s to %s, and write a tombstone for each?", phrase.Count(keys, "old key"), r.m.From, r.store.privateDir())
	if open != nil {
		question = "Gates not met: " + strings.Join(open, ", ") + ". " + question
	}
	return r.confirm(question)
}
