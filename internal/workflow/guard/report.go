package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/workflow/monitor"
)

// report gives the last check's findings, and the worst episode of whatever has ended since.
func (g *Guard) report(code int) *report.Report {
	result, standing := monitor.Result{Snapshot: g.last.Snapshot, Contract: g.last.Contract, Findings: slices.Clone(g.last.Findings)}, map[subject]finding.Level{}
	for _, f := range result.Findings {
		if at := subjectOf(f); f.Level.Weight() > standing[at].Weight() {
			standing[at] = f.Level
		}
	}
	var past []*monitor.Episode
	for at, e := range g.worst {
		if e.Finding.Level.Weight() > standing[at].Weight() {
			past = append(past, e)
		}
	}
	byStart := func(a, b *monitor.Episode) int { return a.Start.Compare(b.Start) }
	slices.SortStableFunc(past, byStart)
	for _, e := range past {
		f, span := e.Finding, e.Span(g.origin, g.seen)
		f.Message += fmt.Sprintf(" (from %s into the run, for %s)", roughly(span.After), roughly(span.Seconds))
		result.Findings = append(result.Findings, f)
	}
	result.Findings = g.withWaived(result.Findings, standing)
	r := result.Report("guard", g.Options)
	r.CommandExit, r.Lag, r.Timeline = &code, monitor.Lags(g.last.Contract, g.last.Snapshot), []report.Span{}
	slices.SortStableFunc(g.timeline, byStart)
	for _, e := range g.timeline {
		r.Timeline = append(r.Timeline, e.Span(g.origin, g.seen))
	}
	return r
}

// withWaived adds what was waived and has ended since. The last check took its waiver for unused.
func (g *Guard) withWaived(findings []finding.Finding, standing map[subject]finding.Level) []finding.Finding {
	var ended []finding.Finding
	for at, f := range g.waived {
		if standing[at] == "" {
			ended = append(ended, f)
		}
	}
	slices.SortFunc(ended, func(a, b finding.Finding) int { return strings.Compare(report.Line(a), report.Line(b)) })
	index, used := rules.IndexWaivers(g.Contract), map[contract.Pos]bool{}
	for _, f := range ended {
		for _, i := range index.Covering(f) {
			used[g.Contract.Waivers[i].Pos] = true
		}
	}
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return f.Cause == rules.CauseUnused && used[contract.Pos{File: f.File, Line: f.Line}]
	})
	return append(findings, ended...)
}

func roughly(seconds float64) string { return units.RoughDuration(int64(seconds * 1000)) }
