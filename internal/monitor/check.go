// Package monitor checks a live cluster, once or over time.
package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/retry"
	"github.com/topicguard/topicguard/internal/rules"
)

// Options tune a check.
type Options struct {
	Rules    rules.Selection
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
}

// Check reads and judges the cluster, and with Wait does so again while waiting could help.
func Check(ctx context.Context, k *kafka.Client, c *contract.Contract, o Options) Result {
	deadline := time.Now().Add(o.Wait)
	// What is wrong with the contract itself, or with the choice of cluster, does not heal.
	hopeless := finding.Decide(rules.Lint(c, o.Rules.Only(rules.TopicName, rules.TopicMinISR, rules.ConfigInvalid), time.Now()), o.FailOn) == finding.Fail
	for pause := retry.Between(o.Interval/16, o.Interval); ; {
		s := k.Read(ctx, o.Rules.Query(c))
		r := Result{s, rules.Check(c, s, o.Rules, time.Now())}
		wrongCluster := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Rule == rules.ClusterID && f.Level == finding.Error })
		if hopeless || wrongCluster || finding.Decide(r.Findings, o.FailOn) == finding.Pass || !time.Now().Before(deadline) {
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
