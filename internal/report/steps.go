package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// Steps writes steps alone, for the question before an apply.
func Steps(w io.Writer, steps []plan.Step, style Style) error {
	p := newPage(w, style)
	p.steps(steps)
	return p.out.Flush()
}

// state is the word for where a step stands.
func state(step plan.Step) string {
	switch {
	case step.Held:
		return "held"
	case step.Status == plan.Validated:
		return string(plan.Planned)
	}
	return string(step.Status)
}

func (p *page) steps(steps []plan.Step) {
	if len(steps) == 0 {
		return
	}
	p.paragraph()
	p.line("", "Steps")
	pairs := stepPairs(steps)
	p.gathered(pairs, len(pairs)) // nobody should approve a step that was not shown
}

func stepPairs(steps []plan.Step) (pairs [][2]string) {
	var remarks []string
	for i, step := range steps {
		add := func(label, text string) {
			pairs = append(pairs, [2]string{step.Topic, fmt.Sprintf("%-10s\t%s", label, text)})
		}
		add(state(step), describe(step))
		for _, remark := range stepRemarks(step) {
			if !slices.Contains(remarks, remark) {
				remarks = append(remarks, remark)
			}
		}
		// The keys of one topic share most of their remarks, so those follow the last key.
		if next := i + 1; next < len(steps) && steps[next].Topic == step.Topic && steps[next].Action == step.Action {
			continue
		}
		for _, remark := range remarks {
			add("", remark)
		}
		remarks = nil
	}
	return pairs
}

func stepRemarks(step plan.Step) (remarks []string) {
	switch risks := plan.JoinRisks(step.Risks); {
	case step.Waits != "":
		remarks = append(remarks, fmt.Sprintf("%s waits for the replicas: %s.", step.Key, step.WhyHeld()), step.Remedy())
	case step.Held:
		remarks = append(remarks, fmt.Sprintf("Held until --allow %s: %s.", risks, step.Reason))
	case risks != "":
		remarks = append(remarks, fmt.Sprintf("Allowed %s: %s.", risks, step.Reason))
	}
	for _, reset := range step.Resets {
		remarks = append(remarks, "After the growth: "+reset.How)
	}
	if step.Note != "" {
		remarks = append(remarks, "Note: "+step.Note+".")
	}
	return remarks
}

func describe(step plan.Step) string {
	switch {
	case !step.Foreign:
		return describeAction(step)
	case step.Owner == "":
		return describeAction(step) + ", on a topic that has no owner"
	}
	return describeAction(step) + ", on a topic that belongs to " + step.Owner
}

func describeAction(step plan.Step) string {
	switch {
	case step.Status == plan.LostRace:
		return "create: another client won the creation race, so the topic was taken as found"
	case step.Action == plan.Create:
		return "create with " + settings(step)
	case step.Action == plan.Grow:
		return fmt.Sprintf("grow from %s to %s partitions", step.From, step.To)
	case step.Pin:
		return fmt.Sprintf("set %s to %s, which it only inherited", step.Key, topicconfig.Human(step.Key, step.To))
	}
	return fmt.Sprintf("set %s from %s to %s", step.Key, topicconfig.Human(step.Key, step.From), topicconfig.Human(step.Key, step.To))
}

func settings(step plan.Step) string {
	var parts []string
	if step.To != "" {
		parts = append(parts, "partitions="+step.To)
	}
	if step.Replicas > 0 {
		parts = append(parts, fmt.Sprintf("replicas=%d", step.Replicas))
	}
	for _, key := range slices.Sorted(maps.Keys(step.Config)) {
		parts = append(parts, key+"="+topicconfig.Human(key, step.Config[key]))
	}
	if parts == nil {
		return "the broker's defaults"
	}
	return strings.Join(parts, ", ")
}

// StepLine words a step on one line, without its topic.
func StepLine(step plan.Step) string {
	text := state(step) + ": " + describe(step)
	if step.Waits != "" {
		text += "; it waits for the replicas: " + step.WhyHeld()
	} else if step.Held {
		text += fmt.Sprintf("; it needs `apply --allow %s`: %s", plan.JoinRisks(step.Risks), step.Reason)
	}
	if step.Note != "" {
		text += "; " + step.Note
	}
	return text
}
