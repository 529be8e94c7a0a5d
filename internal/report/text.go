package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/phrase"
)

// Text writes the report for a person, with the verdict last, where a terminal leaves the eye.
func Text(w io.Writer, r *Report, style Style) error {
	p := newPage(w, style)
	p.steps(r.Steps)
	p.drills(r.Drills)
	p.migration(r.Migration)
	p.probe(r.Probe)
	p.timeline(r.Timeline, r.Lag)
	// A held step has said all there is to say of its findings.
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Cause == finding.CauseHeld && r.Steps != nil })
	p.findings(findings, finding.Error, finding.Warning)
	p.unknowns(findings, r.FailOn)
	if r.Steps == nil && r.Drills == nil && r.Migration == nil && r.Command != "probe" {
		p.history(r)
	}
	if style.Verbose {
		p.findings(findings, finding.Info, finding.Waived)
	} else {
		p.asides(findings, r.FailOn)
	}
	p.paragraph()
	if r.Scope.NotAsked != nil {
		p.line("Not asked for: ", notAsked(r.Scope.NotAsked))
	}
	if r.Refusal != "" {
		p.line("Refused: ", r.Refusal+".")
	}
	if r.CommandExit != nil && *r.CommandExit != 0 {
		p.line("", fmt.Sprintf("The command exited with %d.", *r.CommandExit))
	}
	p.line(strings.ToUpper(string(r.Verdict))+"  ", Summary(r))
	return p.out.Flush()
}

// groupBy splits findings by a key, in the order in which keys first appear.
func groupBy(findings []finding.Finding, key func(finding.Finding) string) [][]finding.Finding {
	var groups [][]finding.Finding
	index := map[string]int{}
	for _, f := range findings {
		k := key(f)
		if k == "" {
			continue
		}
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], f)
	}
	return groups
}

func byRule(findings []finding.Finding, level finding.Level) [][]finding.Finding {
	return groupBy(findings, func(f finding.Finding) string {
		if f.Level != level {
			return ""
		}
		return f.Rule
	})
}

// distinct returns the values of a field that are not empty, each once, in order.
func distinct(findings []finding.Finding, field func(finding.Finding) string) []string {
	var values []string
	for _, group := range groupBy(findings, field) {
		values = append(values, field(group[0]))
	}
	return values
}

func (p *page) findings(findings []finding.Finding, levels ...finding.Level) {
	for _, level := range levels {
		for _, group := range byRule(findings, level) {
			p.paragraph()
			p.line(fmt.Sprintf("%s  ", level), strings.TrimSpace(group[0].Rule+"  "+extent(group)))
			var pairs [][2]string
			for _, f := range group {
				pairs = append(pairs, [2]string{f.Subject(), "\t" + withCertainty(f)})
				for _, e := range f.Examples[:min(len(f.Examples), p.limit(3))] {
					pairs = append(pairs, [2]string{f.Subject(), "  - \t" + example(e)})
				}
			}
			p.gathered(pairs, 10)
			for _, reason := range distinct(group, func(f finding.Finding) string { return f.Waiver }) {
				p.line("  Waived: ", reason)
			}
			p.line("  Why: ", group[0].Why)
			for _, fix := range distinct(group, func(f finding.Finding) string { return f.Fix }) {
				p.line("  Fix: ", fix)
			}
		}
	}
}

// extent writes "6 topics", or "24 values on 6 topics" where a topic has several findings.
func extent(findings []finding.Finding) string {
	subjects, noun := distinct(findings, finding.Finding.Subject), "topic"
	if groups := distinct(findings, func(f finding.Finding) string { return f.Group }); len(groups) == len(subjects) {
		noun = "group"
	} else if groups != nil {
		return phrase.Count(len(findings), "finding")
	}
	switch {
	case len(subjects) == 0:
		return ""
	case findings[0].Certainty != "":
		return phrase.Count(len(subjects), noun)
	case len(subjects) == len(findings):
		return phrase.Count(len(subjects), noun)
	case findings[0].Key != "":
		return phrase.Count(len(findings), "value") + " on " + phrase.Count(len(subjects), noun)
	}
	return phrase.Count(len(findings), "finding") + " on " + phrase.Count(len(subjects), noun)
}

// unknowns writes one entry for each cause, however many rules it blinds.
func (p *page) unknowns(findings []finding.Finding, failOn finding.Level) {
	for _, group := range groupBy(findings, func(f finding.Finding) string {
		if f.MayFail(failOn) || f.Level == finding.Unknown && p.style.Verbose {
			return f.Cause
		}
		return ""
	}) {
		p.paragraph()
		p.line("unknown  ", group[0].Cause)
		p.line("  Not judged: ", phrase.List(distinct(group, func(f finding.Finding) string { return f.Rule }), p.limit(20)))
		if subjects := distinct(group, finding.Finding.Subject); subjects != nil {
			p.line("  For: ", phrase.List(subjects, p.limit(6)))
		}
		if fixes := distinct(group, func(f finding.Finding) string { return f.Fix }); len(fixes) == 1 {
			p.line("  Fix: ", fixes[0])
		}
	}
}

// asides gives one line to each rule whose findings cannot fail the run.
func (p *page) asides(findings []finding.Finding, failOn finding.Level) {
	p.paragraph()
	for _, level := range []finding.Level{finding.Info, finding.Waived} {
		for _, group := range byRule(findings, level) {
			p.line(fmt.Sprintf("%s  ", level), group[0].Rule+": "+aside(group))
		}
	}
	minor := distinct(findings, func(f finding.Finding) string {
		if f.Level == finding.Unknown && !f.MayFail(failOn) {
			return f.Rule
		}
		return ""
	})
	if minor != nil && !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Level == finding.Unknown && f.Stakes == "" }) {
		p.line("unknown  ", phrase.List(minor, 8)+", which could not have failed the run; --verbose says why")
	}
}

func aside(group []finding.Finding) string {
	if group[0].Level == finding.Waived {
		reasons := phrase.List(distinct(group, func(f finding.Finding) string { return f.Waiver }), 2)
		return strings.TrimPrefix(extent(group)+": "+reasons, ": ")
	}
	told := distinct(group, func(f finding.Finding) string {
		switch {
		case f.Subject() == "":
			return f.Message
		case len(group) == 1, f.Cause == finding.CauseNearMiss:
			return f.Subject() + ": " + f.Message
		}
		return ""
	})
	if len(told) < len(group) {
		told = append([]string{extent(group) + " (--verbose lists them)"}, told...)
	}
	return strings.Join(told[:min(len(told), 6)], "; ")
}

// history reads keys_set as the way in which each topic came to be.
func (p *page) history(r *Report) {
	counts := map[string]int{}
	for _, t := range r.Topics {
		counts[t.KeysSet]++
	}
	if counts["some"]+counts["none"] == 0 {
		return
	}
	p.paragraph()
	p.line("", "Declared keys that are set on the topic itself, and the likely history:")
	for _, row := range [][2]string{
		{"all", "created by the owner, as declared"},
		{"some", "existed first, then patched where the broker's defaults differed"},
		{"none", "auto-created by a client just before the owner tried, and never configured"},
	} {
		if n := counts[row[0]]; n > 0 {
			p.line(fmt.Sprintf("  %-4s %10s  ", row[0], phrase.Count(n, "topic")), row[1])
		}
	}
}
