package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/recheck"
	"github.com/topicguard/topicguard/internal/workflow/drill"
)

func (r *run) verify(ctx context.Context) error {
	v := verified{Verdict: finding.Undecided}
	err := r.compare(ctx)
	if ctx.Err() != nil || mistake.Is(err) {
		return err
	}
	if err == nil {
		v.Agreed, v.Counts = r.findings.agreed(), *r.result.Counts
		found := r.findings.list
		if v.Agreed { // unmapped keys that a team has waived must not keep the week from starting
			found = rules.Waive(r.c, slices.Clone(found), time.Now())
		}
		v.Verdict = finding.Decide(found, finding.Error)
	}
	v.Time = time.Now().UTC()
	failed := r.file.save(func(l *ledger) { l.Verifies = append(l.Verifies, v) })
	return cmp.Or(failed, err)
}

// compare judges old against new, and after the cutover the target against its own source too.
func (r *run) compare(ctx context.Context) error {
	c := &comparison{reader: r.reader, ledger: r.file.ledger, differences: problems{}}
	err := c.run(ctx, recheck.Loop{Settle: r.o.Settle, Announce: func(keys int64) {
		r.o.Progress(fmt.Sprintf("rechecking %s in %s", phrase.Count(keys, "key"), r.o.Settle))
	}})
	if err != nil {
		return err
	}
	r.result.Counts = &c.last.counts
	r.findings.addProblems(c.last.problems)
	r.findings.addProblems(c.differences)
	r.findings.addWhole(c.last)
	r.findings.addRetention(r.m.old)
	return r.drillTarget(ctx)
}

// drillTarget gives the exempt keys a judge, where the target has a source.
func (r *run) drillTarget(ctx context.Context) error {
	if r.file.ledger.Cutover == nil || r.m.New.Source.URL == "" {
		return nil
	}
	c, err := drill.Select(r.c, []string{r.m.To})
	if err != nil {
		return mistake.Mark(err)
	}
	o := drill.Options{
		Rules:  rules.Selection{}.Only("drill", "topic").Skip(rules.DrillSlowdown, rules.DrillTombstoneRisk, rules.DrillCleanerLag, rules.DrillUncompared),
		Getenv: r.o.Getenv, Registry: r.o.Registry, Settle: r.o.Settle, Memory: r.o.Memory,
		ShowData: r.o.ShowData, Progress: r.o.Progress, Meter: r.o.Meter,
	}
	if r.m.InPlace() {
		o.Ignore = func(key []byte) bool { return r.m.sideOf(key) != r.m.new }
	}
	result, err := drill.Run(ctx, r.k, c, o)
	if err != nil {
		return mistake.Mark(err)
	}
	for _, f := range result.Findings {
		if f.Level == finding.Error {
			f.Message = "against the target's source (" + f.Rule + "), " + f.Message
			f.Rule = rules.MigrateDiffers
		}
		r.findings.list = append(r.findings.list, f)
	}
	return nil
}
