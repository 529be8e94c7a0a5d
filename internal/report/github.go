package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// maxAnnotations is the most that GitHub keeps of one job.
const maxAnnotations = 50

// An Annotation is one of GitHub's workflow commands: an error, a warning or a notice.
type Annotation struct {
	Kind, Title string
	At          contract.Pos
	Lines       []string
}

var (
	annotationText     = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// Command spells the annotation, on one line.
func (a Annotation) Command(style Style) string {
	properties := "title=" + annotationProperty.Replace(phrase.Printable(a.Title))
	if file := style.locate(a.At.File); file != "" {
		properties = fmt.Sprintf("file=%s,line=%d,%s", annotationProperty.Replace(phrase.Printable(file)), max(a.At.Line, 1), properties)
	}
	return fmt.Sprintf("::%s %s::%s\n", a.Kind, properties, annotationText.Replace(phrase.Clip(printableLines(a.Lines), 4000)))
}

func (s Style) locate(file string) string {
	if s.Locate == nil || file == "" {
		return file
	}
	return s.Locate(file)
}

// GitHub writes annotations on the contract's lines, and then the text report for the log.
func GitHub(w io.Writer, r *Report, style Style) error {
	all := []Annotation{{Kind: "error", Title: "topicguard " + r.Command, Lines: r.headline()}}
	if r.outcome() == finding.Pass {
		all[0].Kind = "notice"
	}
	all = slices.Concat(all, r.findingAnnotations(), r.stepAnnotations())
	if !style.Verbose {
		all = all[:min(len(all), maxAnnotations)]
	}
	for _, a := range all {
		if _, err := io.WriteString(w, a.Command(style)); err != nil {
			return err
		}
	}
	return Text(w, r, style)
}

// findingAnnotations makes one for each rule and line, since a profile's line may be
// broken on many topics. GitHub shows only the first ten of a kind, so the rules take turns.
func (r *Report) findingAnnotations() (all []Annotation) {
	type ranked struct {
		Annotation
		urgency, turn int
	}
	var list []ranked
	turns := map[string]int{}
	for _, group := range groupBy(r.Findings, func(f finding.Finding) string {
		switch {
		case f.MayFail(r.FailOn):
			return fmt.Sprintln(f.Level, f.Cause, f.File, f.Line)
		case f.Level == finding.Error, f.Level == finding.Warning:
			return fmt.Sprintln(f.Level, f.Rule, f.File, f.Line)
		}
		return ""
	}) {
		f := group[0]
		a := Annotation{Kind: "error", Title: phrase.List(distinct(group, ruleOf), 3), At: contract.Pos{File: f.File, Line: f.Line}}
		if f.Level == finding.Unknown {
			a.Title = "unknown: " + a.Title
		} else if !f.Fails(r.FailOn) {
			a.Kind = "warning"
		}
		a.Lines = cohortLines(said(group, 3))
		if f.Level != finding.Unknown && f.Why != "" {
			a.Lines = append(a.Lines, "Why: "+f.Why)
		}
		if f.Fix != "" {
			a.Lines = append(a.Lines, "Fix: "+f.Fix)
		}
		list = append(list, ranked{a, urgency(f, r.FailOn), turns[a.Title]})
		turns[a.Title]++
	}
	slices.SortStableFunc(list, func(a, b ranked) int { return cmp.Or(a.turn-b.turn, b.urgency-a.urgency) })
	for _, a := range list {
		all = append(all, a.Annotation)
	}
	return all
}

func cohortLines(pairs [][2]string) (lines []string) {
	all := cohorts(pairs)
	for i, c := range all {
		if i == 8 {
			return append(lines, "and "+phrase.Number(len(all)-i)+" more")
		}
		for _, line := range slices.Compact(c.Lines()) {
			if line.Label != "" {
				lines = append(lines, line.Label+" "+line.Text)
			} else {
				lines = append(lines, strings.TrimPrefix(phrase.List(c.Subjects(), 5)+": ", ": ")+line.Text)
			}
		}
	}
	return lines
}

// stepAnnotations notes each topic's steps on its line. One that is held or refused has its finding too.
func (r *Report) stepAnnotations() (all []Annotation) {
	index := map[string]int{}
	for _, step := range r.Steps {
		if _, ok := index[step.Topic]; !ok {
			index[step.Topic], all = len(all), append(all, Annotation{Kind: "notice", Title: step.Topic, At: r.declaration(step)})
		}
		a := &all[index[step.Topic]]
		if a.Lines = append(a.Lines, StepLine(step)); stopped(step) {
			a.Kind = "warning"
		}
	}
	return all
}

func (r *Report) declaration(step plan.Step) contract.Pos {
	if r.contract == nil || r.contract.Entry(step.Topic) == nil {
		return contract.Pos{}
	}
	return r.contract.Entry(step.Topic).Pos
}
