package apply

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/phrase"
	"github.com/topicguard/topicguard/internal/plan"
	"github.com/topicguard/topicguard/internal/retry"
	"github.com/topicguard/topicguard/internal/rules"
)

func isGrowth(step plan.Step) bool { return step.Action == plan.Grow }

// nameReaders notes on each growth the classic groups that it leaves blind.
// Every group is read, since an undeclared one is just as blind.
func nameReaders(ctx context.Context, k *kafka.Client, c *contract.Contract, steps []plan.Step) {
	if slices.ContainsFunc(steps, isGrowth) {
		s := cluster.New()
		err := k.ReadAllGroups(ctx, s)
		noteReaders(steps, plan.Readers(c, s), err)
	}
}

func noteReaders(steps []plan.Step, readers map[string][]string, unlisted error) {
	for i := range steps {
		step := &steps[i]
		if !isGrowth(*step) {
			continue
		}
		if step.Groups = readers[step.Topic]; step.Groups != nil {
			step.AddNote("records in the new partitions will wait for " + phrase.List(step.Groups, 5) + ": " + rules.ClassicDelay)
		}
		if unlisted != nil {
			step.AddNote("its consumer groups may not all be known (" + unlisted.Error() + ")")
		}
	}
}

// awaitReaders judges the classic groups that read the topics this run grew.
// With Wait it waits for them, and what is left is an error. Without, it is a warning.
func (r *run) awaitReaders(ctx context.Context, steps []plan.Step) []finding.Finding {
	var grown []string
	for _, step := range steps {
		if isGrowth(step) && step.Status == plan.Done {
			grown = append(grown, step.Topic)
		}
	}
	if grown == nil || !r.o.Rules.Has(rules.GroupUnassigned) {
		return nil
	}
	watched := map[string][]string{}
	deadline := time.Now().Add(r.o.Wait)
	for pause, first := retry.UpTo(time.Second), true; ; first = false {
		findings, readers := r.judgeReaders(ctx, grown, watched)
		if first {
			noteReaders(steps, readers, nil)
		}
		if r.o.Wait == 0 {
			return asWarnings(findings)
		}
		if finding.Decide(findings, finding.Error) == finding.Pass {
			return findings
		}
		if first {
			r.o.progress("waiting for " + phrase.Count(len(watched), "classic group") + " to hold the new partitions")
		}
		if !pause.WaitUntil(ctx, deadline) {
			return findings
		}
	}
}

// judgeReaders adds the present readers of the grown topics to watched, and judges all of those.
func (r *run) judgeReaders(ctx context.Context, grown []string, watched map[string][]string) ([]finding.Finding, map[string][]string) {
	q := cluster.Query{Topics: grown, Groups: slices.Sorted(maps.Keys(watched))}
	for _, g := range r.c.Groups {
		// A declared reader that is denied is left out of the listing.
		if g.Expect != contract.Offsets && slices.ContainsFunc(g.Topics, func(t string) bool { return slices.Contains(grown, t) }) && watched[g.Name] == nil {
			q.Groups = append(q.Groups, g.Name)
		}
	}
	s := r.k.Read(ctx, q)
	unlisted := r.k.ReadAllGroups(ctx, s)
	readers := plan.Readers(r.c, s)
	for _, topic := range grown {
		for _, name := range readers[topic] {
			if !slices.Contains(watched[name], topic) {
				watched[name] = append(watched[name], topic)
			}
		}
	}
	// Optional, because a group that has emptied will see every partition when it next joins.
	view := *r.c
	view.Groups = nil
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		g := &contract.Group{Name: name, Topics: watched[name], Expect: contract.Optional}
		if declared := r.c.Group(name); declared != nil {
			g.Owner, g.Pos = declared.Owner, declared.Pos
		}
		// A group that cannot be seen into may be a reader.
		if seen := s.Groups[name]; g.Topics == nil && (!seen.Exists.Known || seen.Kind == cluster.Classic && seen.Rebalancing()) && (g.Pos.Line == 0 || slices.Contains(q.Groups, name)) {
			g.Topics = grown[:1]
		}
		if g.Topics != nil {
			view.Groups = append(view.Groups, g)
		}
	}
	findings := rules.Check(&view, s, r.o.Rules.Only(rules.GroupUnassigned), time.Now())
	if unlisted != nil {
		findings = append(findings, rules.Must(rules.GroupUnassigned).Unknown(contract.Pos{}, finding.Finding{}, unlisted.Error()))
	}
	return findings, readers
}

func asWarnings(findings []finding.Finding) []finding.Finding {
	for i := range findings {
		if findings[i].Stakes = finding.Warning; findings[i].Level == finding.Error {
			findings[i].Level = finding.Warning
		}
	}
	return findings
}
