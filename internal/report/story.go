package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A story is the findings of one rule at one level, or the unknowns of one cause.
type story struct {
	Level         finding.Level
	Title, Extent string
	// Aside marks findings that are no trouble: info, waived, and unknowns that could not have failed the run.
	Aside          bool
	Cohorts        []*cohort
	Places, Why    string
	Fixes, Waivers []string
}

// stories tells the findings, with what keeps the run from passing first.
func (r *Report) stories(examples int) []story {
	return slices.Concat(r.ruleStories(finding.Error, examples), r.unknownStories(false), r.ruleStories(finding.Warning, examples),
		r.unknownStories(true), r.ruleStories(finding.Info, examples), r.ruleStories(finding.Waived, examples))
}

func (r *Report) ruleStories(level finding.Level, examples int) (all []story) {
	for _, group := range byRule(r.Findings, level) {
		all = append(all, story{
			Level: level, Title: group[0].Rule, Extent: extent(group), Aside: level == finding.Info || level == finding.Waived,
			Cohorts: cohorts(said(group, examples)), Places: phrase.List(distinct(group, placeOf), 3), Why: group[0].Why, Fixes: distinct(group, fixOf),
			Waivers: distinct(group, func(f finding.Finding) string { return f.Waiver }),
		})
	}
	return all
}

func (r *Report) unknownStories(aside bool) (all []story) {
	for _, group := range groupBy(r.Findings, func(f finding.Finding) string {
		if f.Level != finding.Unknown || f.MayFail(r.FailOn) == aside {
			return ""
		}
		return cmp.Or(f.Cause, f.Message)
	}) {
		s := story{Level: finding.Unknown, Title: cmp.Or(group[0].Cause, group[0].Message), Aside: aside, Cohorts: []*cohort{{
			subjects: distinct(group, finding.Finding.Subject), lines: []string{"\tnot judged: " + phrase.List(distinct(group, ruleOf), 40)},
		}}}
		// Some say more than their cause: what a group lacks within its grace, or when a guard was blind.
		more := slices.DeleteFunc(slices.Clone(group), func(f finding.Finding) bool { return strings.HasSuffix(f.Message, s.Title) })
		s.Cohorts = append(s.Cohorts, cohorts(said(more, 0))...)
		if fixes := distinct(group, fixOf); len(fixes) == 1 {
			s.Fixes = fixes
		}
		all = append(all, s)
	}
	return all
}

func ruleOf(f finding.Finding) string { return f.Rule }
func fixOf(f finding.Finding) string  { return f.Fix }

func placeOf(f finding.Finding) string {
	if f.File == "" {
		return ""
	}
	return contract.Pos{File: f.File, Line: f.Line}.String()
}

// said pairs each finding's subject with its message, and with its first examples.
func said(findings []finding.Finding, examples int) (pairs [][2]string) {
	for _, f := range findings {
		pairs = append(pairs, [2]string{f.Subject(), "\t" + withCertainty(f)})
		for _, e := range f.Examples[:min(len(f.Examples), examples)] {
			pairs = append(pairs, [2]string{f.Subject(), "  - \t" + example(e)})
		}
	}
	return pairs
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
	case findings[0].Copy != "" && len(subjects) == 1:
		return "1 copy"
	case findings[0].Copy != "":
		return phrase.Number(len(subjects)) + " copies"
	case findings[0].Certainty != "", len(subjects) == len(findings):
		return phrase.Count(len(subjects), noun)
	case findings[0].Key != "":
		return phrase.Count(len(findings), "value") + " on " + phrase.Count(len(subjects), noun)
	}
	return phrase.Count(len(findings), "finding") + " on " + phrase.Count(len(subjects), noun)
}
