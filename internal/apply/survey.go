// Package apply brings a cluster to its contract: read, plan, act, read again.
package apply

import (
	"context"
	"time"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/plan"
	"github.com/topicguard/topicguard/internal/rules"
)

// Options tune a plan or an apply.
type Options struct {
	Rules rules.Selection
	Allow []plan.Risk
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

// Proof narrows a selection to what an apply proves. Groups may not have started yet.
func Proof(sel rules.Selection) rules.Selection {
	return sel.Only(rules.ClusterID, rules.TopicMissing, rules.TopicPartitions, rules.TopicReplicas, rules.ConfigDrift, rules.ConfigInherited)
}

// judge finds what is wrong and the steps for it, without their risks.
func judge(c *contract.Contract, s *cluster.Snapshot, o Options) Result {
	r := Result{Snapshot: s, Findings: rules.Check(c, s, Proof(o.Rules), time.Now())}
	r.Steps = plan.Make(c, s, r.Findings, time.Now())
	if s.Unreachable == "" && rules.WrongCluster(c, s.ID) == nil {
		// Kafka would take these values, and a state topic would lose keys or deletes by them.
		r.Findings = append(r.Findings, asWarnings(rules.Lint(c, o.Rules.Only("state/policy", "state/tombstone-window"), time.Now()))...)
	}
	return r
}

// survey reads the cluster and plans from it.
func survey(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	q := Proof(o.Rules).Query(c)
	q.Configs = q.Topics // the risk of growth hangs on cleanup.policy, whatever is skipped
	s := k.Read(ctx, q)
	if c.Cluster.ID.IsStated() && !s.ID.Known && s.Unreachable == "" {
		return Result{Snapshot: s, Findings: []finding.Finding{rules.Unreachable(rules.ClusterID, s.ID.Why)}}
	}
	r := judge(c, s, o)
	plan.Hold(c, s, r.Steps, k.Measure(ctx, plan.ToMeasure(c, s, r.Steps)), o.Allow, time.Now())
	return r
}

// Plan returns the steps that Run would take, validated by the broker where the credentials allow.
func Plan(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	if stop, ok := prepare(ctx, k, c, o); !ok {
		return stop
	}
	r := survey(ctx, k, c, o)
	nameReaders(ctx, k, c, r.Steps)
	return r.planned(c, validate(ctx, k, r.Steps))
}

// Preview plans from saved output. That shows no data, so every risky step is held.
func Preview(c *contract.Contract, s *cluster.Snapshot, o Options) Result {
	if found := rules.Illegal(c, o.Rules, time.Now()); len(found) > 0 {
		return Result{Snapshot: s, Findings: found}
	}
	r := judge(c, s, o)
	plan.Hold(c, s, r.Steps, nil, o.Allow, time.Now())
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
