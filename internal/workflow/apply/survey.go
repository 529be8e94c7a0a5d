// Package apply brings a cluster to its contract: read, plan, act, read again.
package apply

import (
	"context"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// Options tune a plan or an apply.
type Options struct {
	Rules rules.Selection
	Allow []plan.Risk
	// Owners are those to whom the contract was narrowed, or nil.
	Owners []string
	// OwnedOnly changes no topic but theirs.
	OwnedOnly bool
	// Wait is how long to wait for the cluster to come up, and at the end for
	// classic groups to hold new partitions.
	Wait time.Duration
	// LeaveGroups names the groups that growth blinds, and neither waits for them nor judges them.
	LeaveGroups bool
	// Confirm is asked once, before the first change. An error refuses the run. Nil goes ahead.
	Confirm func([]plan.Step) error
	// Progress, if set, is told what a long wait is for.
	Progress func(string)
}

// A Result is the steps of a run, and what the last reading of the cluster showed.
type Result struct {
	Snapshot *cluster.Snapshot
	Steps    []plan.Step
	Findings []finding.Finding
	// Refusal is why Confirm stopped the run.
	Refusal error
}

// provedRules narrows a selection to what an apply proves. Groups may not have started yet.
func provedRules(sel rules.Selection) rules.Selection {
	return sel.In(rules.Planning | rules.AfterApply)
}

// Judges reports whether an apply would prove anything of a contract.
func Judges(sel rules.Selection, c *contract.Contract) bool {
	return sel.In(rules.Planning).Judges("apply", c)
}

// judge finds what is wrong and the steps for it, without their risks.
func judge(c *contract.Contract, s *cluster.Snapshot, o Options) Result {
	now := time.Now()
	if s.Unreachable != "" || rules.WrongCluster(c, s.ID) != nil {
		return Result{Snapshot: s, Findings: rules.Check(c, s, provedRules(o.Rules), now)}
	}
	ours, theirs := o.split(c)
	r := Result{Snapshot: s, Findings: rules.Check(ours, s, provedRules(o.Rules), now)}
	// An inherited min.insync.replicas is the brokers' choice, and is left to check.
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		return f.Rule == rules.TopicMinISR && !slices.Contains(c.Topic(f.Topic).Keys(), topicconfig.MinInSync)
	})
	r.Steps = plan.Make(ours, s, r.Findings, now)
	for i, step := range r.Steps {
		r.Steps[i].Foreign = o.isForeign(c.Topic(step.Topic))
	}
	r.Findings = append(r.Findings, asWarnings(rules.Lint(ours, o.Rules.In(rules.ApplyWarnings), now))...)
	r.Findings = append(r.Findings, leftToOwners(rules.Check(theirs, s, provedRules(o.Rules).Skip(rules.ClusterID), now))...)
	return r
}

// survey reads the cluster and plans from it.
func survey(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	q := provedRules(o.Rules).Query(c)
	q.Configs = q.Topics // the risk of growth hangs on cleanup.policy, whatever is skipped
	s := k.Read(ctx, q)
	if c.Cluster.ID.IsStated() && !s.ID.Known && s.Unreachable == "" {
		return Result{Snapshot: s, Findings: []finding.Finding{rules.Unreachable(rules.ClusterID, s.ID.Why)}}
	}
	r := judge(c, s, o)
	var evidence plan.Evidence
	if slices.ContainsFunc(r.Steps, isGrowth) {
		evidence.Streams = readStreams(ctx, k, c)
	}
	// Last, to leave a record the least time to arrive unseen.
	evidence.Data = k.Measure(ctx, plan.ToMeasure(c, s, r.Steps))
	plan.Hold(c, s, r.Steps, evidence, o.Allow, time.Now())
	return r
}

// Plan returns the steps that Run would take, validated by the broker where the credentials allow.
func Plan(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	if stop, ok := prepare(ctx, k, c, o); !ok {
		return stop
	}
	o.Rules = o.Rules.NotIn(rules.AfterApply)
	r := survey(ctx, k, c, o)
	nameReaders(ctx, k, c, r.Steps)
	return r.planned(c, validate(ctx, k, r.Steps))
}

// Preview plans from saved output. That shows no data, so every risky step is held.
func Preview(c *contract.Contract, s *cluster.Snapshot, o Options) Result {
	if found := rules.Illegal(c, o.Rules, time.Now()); len(found) > 0 {
		return Result{Snapshot: s, Findings: found}
	}
	o.Rules = o.Rules.NotIn(rules.AfterApply)
	r := judge(c, s, o)
	plan.Hold(c, s, r.Steps, plan.Evidence{Streams: plan.FindStreams(c, s)}, o.Allow, time.Now())
	noteReaders(r.Steps, plan.Readers(c, s), nil)
	return r.planned(c, nil)
}

// prepare refuses an illegal contract, and waits for the cluster to come up.
func prepare(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) (Result, bool) {
	s := cluster.New()
	if found := rules.Illegal(c, o.Rules, time.Now()); len(found) > 0 {
		return Result{Snapshot: s, Findings: found}, false
	}
	if o.Wait == 0 {
		return Result{}, true
	}
	if _, err := k.Await(ctx, o.Wait); err != nil {
		s.Unreachable, s.ID.Why = err.Error(), err.Error()
		return judge(c, s, o), false
	}
	return Result{}, true
}

// planned leaves the findings that the steps would not remove.
func (r Result) planned(c *contract.Contract, refusals map[plan.ID]error) Result {
	return r.explained(c, refusals, func(step plan.Step) bool { return !step.Held })
}
