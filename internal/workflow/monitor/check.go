// Package monitor checks a live cluster, once or over time.
package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/state/history"
)

// Options tune a check.
type Options struct {
	Rules    rules.Selection
	History  *history.History // nil leaves the rules that need one unasked
	FailOn   finding.Level
	Wait     time.Duration // how long to keep checking until it passes
	Interval time.Duration // the longest pause between two checks
	// Waiting, if set, is told of each check that is not the last.
	Waiting func(Result)
}

// A Result is one reading and its findings.
type Result struct {
	Snapshot *cluster.Snapshot
	Findings []finding.Finding
	// Contract is the one that was judged: it has the members that the reading showed.
	Contract *contract.Contract
}

// Judge judges one reading.
func Judge(c *contract.Contract, s *cluster.Snapshot, o Options) Result {
	c = c.Resolve(s)
	findings := rules.Check(c, s, o.Rules, time.Now())
	if rules.WrongCluster(c, s.ID) == nil {
		findings = append(findings, judgeHistory(c, s.ID.Value, o)...)
	}
	return Result{s, findings, c}
}

func judgeHistory(c *contract.Contract, cluster string, o Options) (findings []finding.Finding) {
	if o.History == nil {
		return withoutHistory(c, o.Rules)
	}
	if o.Rules.Has(rules.StateOverdue) {
		findings = o.History.Overdue(c, cluster, time.Now())
	}
	if o.Rules.Has(rules.StateFailing) {
		findings = append(findings, o.History.Failing(c, cluster)...)
	}
	return rules.Waive(c, findings, time.Now())
}

// withoutHistory keeps a check from passing when all that it was asked needs a history.
func withoutHistory(c *contract.Contract, sel rules.Selection) []finding.Finding {
	if !sel.Only(rules.StateFailing).Judges("check", c) || sel.NotIn(rules.WithHistory).Judges("watch", c) {
		return nil
	}
	f := finding.Finding{Fix: "Give --history the folder of drill results."}
	return []finding.Finding{rules.Must(rules.StateFailing).Unknown(contract.Pos{}, f, "no history was given")}
}

// Report makes the report on a result.
func (r Result) Report(command string, o Options) *report.Report {
	c := r.Contract
	findings := plan.Advise(c, r.Snapshot, r.Findings, time.Now())
	out := report.New(command, c, r.Snapshot, o.Rules, findings, o.FailOn)
	out.History = o.History
	if o.History == nil {
		out.Scope.NotAsked = o.Rules.In(rules.WithHistory).Applying(c)
	}
	return out
}

// Check reads and judges the cluster, and with Wait does so again while waiting could help.
func Check(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	deadline := time.Now().Add(o.Wait)
	// What is wrong with the contract itself, or with the choice of cluster, does not heal.
	hopeless := o.Wait > 0 && len(rules.Illegal(c, o.Rules, time.Now())) > 0
	for pause := retry.Between(o.Interval/16, o.Interval); ; {
		resolved, s := k.ReadFor(ctx, c, o.Rules.Query)
		r := Judge(resolved, s, o)
		lasts := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
			return f.Rule == rules.ClusterID && f.Level == finding.Error || f.Lasting && (f.Fails(o.FailOn) || f.MayFail(o.FailOn))
		})
		if hopeless || lasts || finding.Decide(r.Findings, o.FailOn) == finding.Pass || !time.Now().Before(deadline) {
			return r
		}
		if o.Waiting != nil {
			o.Waiting(r)
		}
		if !pause.WaitUntil(ctx, deadline) && ctx.Err() != nil {
			return r
		}
	}
}
