package report

import (
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// Summary says in one line what was found, and in what.
func Summary(r *Report) string {
	counts := append(stepCounts(r), gatesLeft(r.Migration)...)
	counts = append(counts, repairCounts(r.Repair)...)
	levels := map[finding.Level]int{}
	for _, f := range r.Findings {
		if (f.Level != finding.Unknown || f.MayFail(r.FailOn)) && f.Cause != finding.CauseHeld {
			levels[f.Level]++
		}
	}
	for _, level := range []finding.Level{finding.Error, finding.Warning} {
		if levels[level] > 0 {
			counts = append(counts, phrase.Count(levels[level], string(level)))
		}
	}
	for _, level := range []finding.Level{finding.Unknown, finding.Waived} {
		if levels[level] > 0 {
			counts = append(counts, phrase.Number(levels[level])+" "+string(level))
		}
	}
	if counts == nil {
		return scope(r)
	}
	return strings.Join(counts, ", ") + "; " + scope(r)
}

func stepCounts(r *Report) []string {
	if r.Steps == nil {
		return nil
	}
	byState := map[string]int{}
	for _, step := range r.Steps {
		byState[state(step)]++
	}
	var counts []string
	for _, s := range []plan.Status{plan.Planned, plan.Done, plan.Sent, "held", plan.Refused} {
		if n := byState[string(s)]; n > 0 {
			counts = append(counts, phrase.Count(n, "step")+" "+string(s))
		}
	}
	if n := byState[string(plan.LostRace)]; n > 0 {
		counts = append(counts, phrase.Count(n, "creation race")+" lost")
	}
	if counts == nil && r.outcome() == finding.Pass {
		return []string{"nothing to change"}
	}
	return counts
}

func scope(r *Report) string {
	counts := []string{phrase.Count(r.Scope.Topics, "topic")}
	if r.Command == "lint" && r.Scope.Families > 0 {
		counts = append(counts, phrase.Count(r.Scope.Families, "family"))
	}
	if r.Scope.Groups > 0 && !slices.Contains([]string{"plan", "apply", "drill", "repair", "probe"}, r.Command) {
		counts = append(counts, phrase.Count(r.Scope.Groups, "group"))
	}
	text := phrase.List(counts, len(counts))
	if r.Migration != nil {
		text = r.Command + " " + r.Migration.Name
	}
	if r.Command == "lint" {
		text += " as declared"
	}
	if len(r.Scope.Env) > 0 {
		text += " in " + strings.Join(r.Scope.Env, "+")
	}
	if r.Scope.Cluster != "" {
		text += " on cluster " + r.Scope.Cluster
	}
	if len(r.Scope.Skipped) > 0 {
		text += "; skipped " + phrase.List(r.Scope.Skipped, 8)
	}
	return text
}

// Obstacle words the first finding that keeps a run from passing, and how many more do.
func Obstacle(findings []finding.Finding, failOn finding.Level) string {
	var lines []string
	for _, f := range findings {
		if f.Fails(failOn) || f.MayFail(failOn) {
			lines = append(lines, Line(f))
		}
	}
	if len(lines) > 1 { // a message may end in a number
		return lines[0] + " (and " + phrase.Number(len(lines)-1) + " more)"
	}
	return strings.Join(lines, "")
}

// Line words a finding on one line.
func Line(f finding.Finding) string {
	if f.Subject() == "" {
		return f.Rule + ": " + f.Message
	}
	return f.Rule + ": " + f.Subject() + ": " + f.Message
}
