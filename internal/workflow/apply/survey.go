// Package apply brings a cluster to its contract: read, plan, act, read again.
package apply

import (
	"context"
	"maps"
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
	Allow plan.Allowed
	// MovesNeedAllow keeps an approval in the contract from starting a move of replicas.
	MovesNeedAllow bool
	// Throttle is the bytes a second that each broker may copy, or 0 for the default.
	Throttle int64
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

	contract *contract.Contract // with the members that Snapshot shows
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
	now, c := time.Now(), c.Resolve(s)
	if s.Unreachable != "" || rules.WrongCluster(c, s.ID) != nil {
		return Result{Snapshot: s, Findings: rules.Check(c, s, provedRules(o.Rules), now), contract: c}
	}
	ours, theirs := o.split(c)
	r := Result{Snapshot: s, Findings: rules.Check(ours, s, provedRules(o.Rules), now), contract: c}
	// An inherited min.insync.replicas is the brokers' choice, and is left to check. So are the groups.
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		return f.Group != "" || f.Rule == rules.TopicMinISR && !slices.Contains(c.Topic(f.Topic).Keys(), topicconfig.MinInSync)
	})
	// A service must be able to start while another run moves replicas.
	if i := slices.IndexFunc(r.Findings, func(f finding.Finding) bool { return f.Topic == cluster.MoveTopic }); i >= 0 {
		asWarnings(r.Findings[i : i+1])
	}
	r.Steps = plan.Make(ours, s, r.Findings, now)
	for i, step := range r.Steps {
		r.Steps[i].Foreign = o.isForeign(c.Entry(step.Topic))
	}
	r.Findings = append(r.Findings, asWarnings(rules.Lint(ours, o.Rules.In(rules.ApplyWarnings), now))...)
	if len(theirs.Topics) > 0 {
		found := rules.Check(theirs, s, provedRules(o.Rules).Skip(rules.ClusterID), now)
		r.Findings = append(r.Findings, leftToOwners(slices.DeleteFunc(found, func(f finding.Finding) bool { return theirs.Topic(f.Topic) == nil }))...)
	}
	return r
}

// survey reads the cluster and plans from it.
func survey(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	c, s := k.ReadFor(ctx, c, func(c *contract.Contract) cluster.Query {
		q := provedRules(o.Rules).Query(c)
		q.Configs = q.Topics // the risk of growth hangs on cleanup.policy, whatever is skipped
		return q
	})
	if c.Cluster.ID.IsStated() && !s.ID.Known && s.Unreachable == "" {
		return Result{Snapshot: s, Findings: []finding.Finding{rules.Unreachable(rules.ClusterID, s.ID.Why)}, contract: c}
	}
	r := judge(c, s, o)
	r.hold(gather(ctx, k, r), o)
	return r
}

func (r *Result) hold(e plan.Evidence, o Options) {
	terms := plan.Terms{Allow: o.Allow, Rules: o.Rules, MovesNeedAllow: o.MovesNeedAllow}
	r.Findings = append(r.Findings, plan.Hold(r.contract, r.Snapshot, r.Steps, e, terms, time.Now())...)
}

// gather asks the cluster only what the planned steps' risks hang on.
func gather(ctx context.Context, k *kafka.Client, r Result) (e plan.Evidence) {
	topics, brokers := map[plan.Action][]string{}, slices.Sorted(maps.Keys(r.Snapshot.Racks))
	for _, step := range r.Steps {
		topics[step.Action] = append(topics[step.Action], step.Topic)
	}
	if topics[plan.Grow] != nil {
		e.Streams = readStreams(ctx, k, r.contract)
	}
	if topics[plan.Unset] != nil || topics[plan.Create] != nil && len(r.contract.Policies) > 0 {
		e.Defaults = k.Defaults(ctx, brokers)
		plan.FillFallbacks(r.Steps, e.Defaults)
	}
	if topics[plan.Replicate] != nil {
		e.Layout = k.Layout(ctx, brokers)
	}
	// Last, to leave a record the least time to arrive unseen.
	e.Uses = k.Use(ctx, topics[plan.Delete])
	e.Data = k.Measure(ctx, plan.ToMeasure(r.contract, r.Snapshot, r.Steps))
	return e
}

// Plan returns the steps that Run would take, validated by the broker where the credentials allow.
func Plan(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	if stop, ok := prepare(ctx, k, c, o); !ok {
		return stop
	}
	o.Rules = o.Rules.NotIn(rules.AfterApply)
	r := survey(ctx, k, c, o)
	nameReaders(ctx, k, r.contract, r.Steps)
	return r.planned(validate(ctx, k, r.Steps))
}

// Preview plans from saved output. That shows no data, so every risky step is held.
func Preview(c *contract.Contract, s *cluster.Snapshot, o Options) Result {
	if found := rules.Illegal(c, o.Rules, time.Now()); len(found) > 0 {
		return Result{Snapshot: s, Findings: found}
	}
	o.Rules = o.Rules.NotIn(rules.AfterApply)
	r := judge(c, s, o)
	r.hold(plan.Evidence{Streams: plan.FindStreams(r.contract, s), Preview: true}, o)
	noteReaders(r.Steps, plan.Readers(r.contract, s), nil)
	return r.planned(nil)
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
func (r Result) planned(refusals map[plan.ID]error) Result {
	return r.explained(r.contract, refusals, func(step plan.Step) bool { return !step.Held })
}
