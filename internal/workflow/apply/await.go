package apply

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// undeclaredWait is how long to wait for an undeclared group to show what it
// reads. On a shared cluster some other team's group is always rebalancing.
const undeclaredWait = 5 * time.Second

func grownTopics(steps []plan.Step, status plan.Status) []string {
	var topics []string
	for _, step := range steps {
		if isGrowth(step) && step.Status == status {
			topics = append(topics, step.Topic)
		}
	}
	return topics
}

func (r *run) judgesGroups() bool { return !r.o.LeaveGroups && r.o.Rules.Has(rules.GroupUnassigned) }

// awaitReaders judges the classic groups that read the topics this run grew.
// With Wait it waits for them, and what is left is an error. Without, it is a warning.
func (r *run) awaitReaders(ctx context.Context, last *cluster.Snapshot, steps []plan.Step) []finding.Finding {
	grown, start := grownTopics(steps, plan.Done), time.Now()
	if !r.judgesGroups() {
		nameReaders(ctx, r.k, r.c, steps)
		return nil
	}
	if r.o.Wait > 0 {
		grown = slices.Compact(slices.Sorted(slices.Values(append(grown, r.watchOutgrown(ctx, last)...))))
	}
	if len(grown) == 0 {
		return nil
	}
	for pause, first := retry.UpTo(time.Second), true; ; first = false {
		findings, undeclared := r.judgeReaders(ctx, grown)
		if first {
			noteReaders(steps, r.readersByTopic(), nil)
		}
		if r.o.Wait == 0 {
			return asWarnings(append(findings, undeclared...))
		}
		passed := finding.Decide(findings, finding.Error) == finding.Pass
		if first && !passed {
			r.o.progress("waiting for " + phrase.Count(len(r.watched), "classic group") + " to hold the new partitions")
		}
		if passed && (undeclared == nil || time.Since(start) > undeclaredWait) || !pause.WaitUntil(ctx, start.Add(r.o.Wait)) {
			return append(findings, asWarnings(undeclared)...)
		}
	}
}

// watchOutgrown returns the declared topics of which a classic group holds only the
// first partitions. An earlier run grew those, and running again must not skip its wait.
func (r *run) watchOutgrown(ctx context.Context, last *cluster.Snapshot) (topics []string) {
	if last.Unreachable != "" || rules.WrongCluster(r.c, last.ID) != nil {
		return nil
	}
	s := cluster.New()
	_ = r.k.ReadAllGroups(ctx, s) // this run made no promise about groups that it cannot see
	for topic, groups := range plan.Readers(r.c, s) {
		count := last.Topic(topic).PartitionCount.Value
		if slices.ContainsFunc(groups, func(g string) bool { return s.Groups[g].Outgrown(topic, count) }) {
			topics = append(topics, topic)
		}
	}
	return topics
}

func (r *run) readersByTopic() map[string][]string {
	readers := map[string][]string{}
	for _, group := range slices.Sorted(maps.Keys(r.watched)) {
		for _, topic := range r.watched[group] {
			readers[topic] = append(readers[topic], group)
		}
	}
	return readers
}

// watchReaders reads every group, and remembers those that read the topics.
func (r *run) watchReaders(ctx context.Context, topics []string) (*cluster.Snapshot, error) {
	if !r.judgesGroups() {
		return nil, nil
	}
	// A listing leaves out a denied group, so the declared readers are asked for by name.
	q, declared := cluster.Query{Topics: topics}, map[string][]string{}
	for _, g := range r.c.Groups {
		read := slices.DeleteFunc(slices.Clone(g.Topics), func(t string) bool { return !slices.Contains(topics, t) })
		if len(read) > 0 && g.Expect != contract.Offsets {
			q.Groups, declared[g.Name] = append(q.Groups, g.Name), read
		}
	}
	q.Groups = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(q.Groups, maps.Keys(r.watched)))))
	s := r.k.Read(ctx, q)
	unlisted := r.k.ReadAllGroups(ctx, s)
	readers := plan.Readers(r.c, s)
	for group, read := range declared {
		for _, topic := range read {
			if !s.Group(group).Exists.Known {
				readers[topic] = append(readers[topic], group)
			}
		}
	}
	for _, topic := range topics {
		for _, group := range readers[topic] {
			if !slices.Contains(r.watched[group], topic) {
				r.watched[group] = append(r.watched[group], topic)
			}
		}
	}
	return s, unlisted
}

// judgeReaders judges the watched groups, and names the undeclared ones that do not show what they read.
func (r *run) judgeReaders(ctx context.Context, grown []string) (findings, undeclared []finding.Finding) {
	s, unlisted := r.watchReaders(ctx, grown)
	view, rule := *r.c, rules.Must(rules.GroupUnassigned)
	view.Groups = nil
	for _, name := range slices.Sorted(maps.Keys(r.watched)) {
		// Optional, because a group that has emptied will see every partition when it next joins.
		g := &contract.Group{Name: name, Expect: contract.Optional}
		g.Topics = slices.DeleteFunc(slices.Clone(r.watched[name]), func(t string) bool { return !slices.Contains(grown, t) })
		if declared := r.c.Group(name); declared != nil {
			g.Owner, g.Pos = declared.Owner, declared.Pos
		}
		view.Groups = append(view.Groups, g)
	}
	findings = rules.Check(&view, s, r.o.Rules.Only(rule.ID), time.Now())
	if unlisted != nil {
		findings = append(findings, rule.Unknown(contract.Pos{}, finding.Finding{}, unlisted.Error()))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		g := s.Groups[name]
		if r.watched[name] == nil && r.c.Group(name) == nil && (!g.Exists.Known || g.Kind == cluster.Classic && g.Rebalancing()) {
			undeclared = append(undeclared, rule.Unknown(contract.Pos{}, finding.Finding{Group: name}, "the group does not show whether it reads a grown topic"))
		}
	}
	return findings, undeclared
}

func asWarnings(findings []finding.Finding) []finding.Finding {
	for i := range findings {
		if findings[i].Stakes = finding.Warning; findings[i].Level == finding.Error {
			findings[i].Level = finding.Warning
		}
	}
	return findings
}
