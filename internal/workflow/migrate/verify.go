package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/fold"
	"github.com/topicguard/topicguard/internal/state/writegate"
	"github.com/topicguard/topicguard/internal/workflow/drill"
)

const maxRounds = 5

// difference says how a new key differs from the old side, and whether the cutover exempts that.
func (r *run) difference(p *pair) (cause string, exempt bool) {
	value, _ := p.wanted()
	switch {
	case p.scattered:
		return scattered, false
	case p.cell != nil && p.cell.overtaken:
		return overtaken, false
	case p.collided, r.same(value, p.value()), value == nil && p.stray:
		return "", false
	case value == nil:
		cause = staleNew
	case !p.live():
		cause = missingNew
	case r.compareVersions(value, p.value()) != 0:
		cause = otherVersion
	default:
		cause = otherValue
	}
	c := r.ledger.Cutover
	if c == nil {
		return cause, false
	}
	// A key that was already missing must not come to pass for a delete.
	purged := p.cell == nil && c.Carried && r.outlived(c) && r.ledger.agreed()
	return cause, r.ahead(p) || purged || cause == staleNew && r.ledger.Retire != nil
}

// position changes with every record on either side.
func (p *pair) position() (sum int64) {
	for _, n := range p.notes {
		if n.Kind != suspectNote {
			sum = max(sum, n.Row) // by time, since the cleaner may remove records meanwhile
		}
	}
	if p.cell != nil {
		sum += p.cell.offset
	}
	return sum
}

// compareOnce reads both sides. In the first round every key that differs is a suspect. Later only
// the suspects count: one that matches is cleared, and one that is unchanged and differs is found.
func (r *run) compareOnce(ctx context.Context, suspects, next *fold.Notes, found *problems) (*survey, error) {
	s := r.newSurvey()
	defer s.close()
	if err := r.survey(ctx, s, nil); err != nil {
		return s, err
	}
	var oldSum, newSum uint64
	loses := writegate.Retention(r.snapshot.Topic(r.m.From)) != ""
	err := r.pairs(ctx, s, func(p *pair) error {
		if p.winner != nil {
			oldSum += fold.Share(p.id, r.values.Record(p.winner.value).Digest)
		}
		if p.live() {
			newSum += fold.Share(p.id, r.values.Record(p.value()).Digest)
		}
		cause, exempt := r.difference(p)
		before := p.notes[len(p.notes)-1]
		switch {
		case exempt:
			s.counts.Exempt++
		case cause == "", suspects.Len() > 0 && before.Kind != suspectNote:
		case suspects.Len() == 0 || before.Offset != p.position():
			return next.Add(fold.Note{ID: p.id, Kind: suspectNote, Offset: p.position()})
		case cause == missingNew:
			found.add(cause, r.example(*p.winner, oldSide))
		case p.restsOnAbsence() && (loses || isTrimmed(*p.absent, s.oldLog)):
			found.add(expired, r.example(p.cell.record, newSide))
		default:
			found.add(cause, r.example(p.cell.record, newSide))
		}
		return nil
	}, suspects)
	s.counts.OldChecksum, s.counts.NewChecksum = fold.Checksum(oldSum), fold.Checksum(newSum)
	return s, cmp.Or(err, r.o.Registry.Err())
}

// compare judges old against new, and after the cutover the target against its own source too.
func (r *run) compare(ctx context.Context) error {
	var found problems
	suspects := fold.NewNotes(r.limits)
	defer func() { suspects.Close() }()
	for round := 0; ; round++ {
		next := fold.NewNotes(r.limits)
		s, err := r.compareOnce(ctx, suspects, next, &found)
		suspects.Close()
		if suspects = next; err != nil {
			return err
		}
		if next.Len() == 0 || round == maxRounds {
			s.counts.InFlight, r.result.Counts = next.Len(), &s.counts
			r.tell(s.problems)
			r.tell(found)
			r.judgeWhole(s)
			r.judgeRetention(r.m.From)
			return r.drillTarget(ctx)
		}
		r.o.Progress(fmt.Sprintf("rechecking %s in %s", phrase.Count(next.Len(), "key"), r.o.Settle))
		retry.Sleep(ctx, r.o.Settle)
	}
}

func (r *run) judgeWhole(s *survey) {
	unknown := func(cause, fix string) {
		r.findings = append(r.findings, rules.Must(rules.MigrateDiffers).Unknown(r.m.Pos, finding.Finding{Topic: r.m.To, Count: s.counts.InFlight, Fix: fix}, cause))
	}
	if s.counts.InFlight > 0 {
		unknown(phrase.Count(s.counts.InFlight, "key")+" kept changing and never matched", "Keep `migrate publish --follow` running, and verify with a longer --settle.")
	}
	if s.counts.OldKeys+s.counts.NewKeys == 0 {
		unknown("both sides are empty, which proves nothing", "Check -b and --env, and verify once the old topic has keys.")
	}
	if late := s.late.Load(); late > 0 {
		r.add(rules.MigrateDiffers, finding.Finding{
			Topic: r.m.From, Cause: "after-cutover", Count: late, Message: "producers wrote " + phrase.Count(late, "record") + " under old keys after the cutover",
		})
	}
}

// drillTarget gives the exempt keys a judge, where the target has a source.
func (r *run) drillTarget(ctx context.Context) error {
	if r.ledger.Cutover == nil || r.m.New.Source.URL == "" {
		return nil
	}
	c, err := drill.Select(r.c, []string{r.m.To})
	if err != nil {
		return mistake.Mark(err)
	}
	o := drill.Options{
		Rules:  rules.Selection{}.Only("drill", "topic").Skip(rules.DrillSlowdown, rules.DrillTombstoneRisk, rules.DrillCleanerLag),
		Getenv: r.o.Getenv, Registry: r.o.Registry, Settle: r.o.Settle, Memory: r.o.Memory, ShowData: r.o.ShowData, Progress: r.o.Progress, Meter: r.o.Meter,
	}
	if r.m.InPlace() {
		o.Ignore = func(key []byte) bool { return r.sideOf(key) != newSide }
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
		r.findings = append(r.findings, f)
	}
	return nil
}

// agreed reports whether the findings so far hold nothing against the new keys. No waiver counts here.
func (r *run) agreed() bool {
	return !slices.ContainsFunc(r.findings, func(f finding.Finding) bool {
		return f.Rule != rules.MigrateUnmapped && (f.Fails(finding.Error) || f.MayFail(finding.Error))
	})
}

func (r *run) verify(ctx context.Context) error {
	run := verified{Verdict: finding.Undecided}
	err := r.compare(ctx)
	if ctx.Err() != nil || mistake.Is(err) {
		return err
	}
	if err == nil {
		run.Agreed, run.Counts, run.Verdict = r.agreed(), *r.result.Counts, finding.Decide(r.findings, finding.Error)
		// Unmapped keys that a team has waived must not keep the week from starting.
		if run.Agreed {
			run.Verdict = finding.Decide(rules.Waive(r.c, slices.Clone(r.findings), time.Now()), finding.Error)
		}
	}
	run.Time = time.Now().UTC()
	if failed := r.remember(func(l *ledger) { l.Verifies = append(l.Verifies, run) }); failed != nil {
		return failed
	}
	return err
}
