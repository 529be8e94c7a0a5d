package monitor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
)

// A Follower checks a cluster again and again, and judges what takes more than
// one check to see. It remembers only the present, so its memory stays flat.
type Follower struct {
	Client *kafka.Client
	// Grace is how long a group may be unsettled, or make no progress.
	Grace time.Duration

	stalls     stalls
	identities identities
	// ending is the time of the first check after End.
	ending time.Time
	// unsettled has, for each group that is missing, rebalancing or short of partitions, since when it has been.
	unsettled map[string]time.Time
}

// Check reads and judges the cluster once more.
func (f *Follower) Check(ctx context.Context, c *contract.Contract, o Options) Result {
	stalled := o.Rules.Has(rules.GroupStalled)
	c, s := f.Client.ReadFor(ctx, c, func(c *contract.Contract) cluster.Query {
		if stalled {
			return withPositions(o.Rules.Query(c), c.Groups)
		}
		return o.Rules.Query(c)
	})
	r := Judge(c, s, o)
	if r.Snapshot.Unreachable != "" || rules.WrongCluster(c, r.Snapshot.ID) != nil {
		f.stalls.forgetTimes()
		f.unsettled = nil // nobody knows what went on meanwhile
		return r
	}
	if f.stalls.eager && f.ending.IsZero() {
		f.ending = r.Snapshot.Taken
	}
	var overTime []finding.Finding
	if stalled {
		overTime = f.stalls.judge(ctx, f.Client, c, r.Snapshot, f.Grace)
	}
	if o.Rules.Has(rules.TopicMissing) {
		overTime = append(overTime, f.identities.judge(c, r.Snapshot)...)
	}
	r.Findings = append(r.Findings, rules.Waive(c, overTime, time.Now())...)
	f.timeGroups(r)
	return r
}

func withPositions(q cluster.Query, groups []*contract.Group) cluster.Query {
	q.Groups, q.Stable = nil, true
	for _, g := range groups {
		q.Groups, q.Topics, q.Offsets[g.Name] = append(q.Groups, g.Name), append(q.Topics, g.Topics...), append([]string{}, g.Topics...)
	}
	q.Topics = slices.Compact(slices.Sorted(slices.Values(q.Topics)))
	return q
}

// End says that the checks are to stop once AwaitsCommit is false.
func (f *Follower) End() { f.stalls.eager = true }

// AwaitsCommit reports whether a record that waited at End still does, with no commit, and has grace left.
func (f *Follower) AwaitsCommit() bool {
	return slices.ContainsFunc(f.stalls.running, func(since time.Time) bool { return !since.After(f.ending) })
}

// isUnsettled reports whether a finding is one that any rebalance or restart brings for a while.
func isUnsettled(f finding.Finding) bool {
	return f.Level == finding.Error && (f.Rule == rules.GroupUnassigned || f.Rule == rules.GroupMissing) || rules.Rebalancing(f)
}

// timeGroups turns a rebalance that outlasts the grace into an error.
func (f *Follower) timeGroups(r Result) {
	now, next := time.Now(), map[string]time.Time{}
	for i, found := range r.Findings {
		if !isUnsettled(found) {
			continue
		}
		since, ok := f.unsettled[found.Group]
		if !ok {
			since = now
		}
		if next[found.Group] = since; found.Level == finding.Unknown && now.Sub(since) > f.Grace {
			outlasted, _ := rules.Must(rules.GroupUnassigned).Cause(rules.CauseRebalancing)
			found.Level, found.Cause, found.Fix = finding.Error, outlasted.ID, outlasted.Fix
			found.Message = fmt.Sprintf("the group has not settled in %s", units.Duration(f.Grace.Milliseconds()))
			r.Findings[i] = found
		}
	}
	f.unsettled = next
}

// Excused reports whether a finding is of a group that is unsettled and still within its grace.
func (f *Follower) Excused(found finding.Finding, at time.Time) bool {
	since, ok := f.unsettled[found.Group]
	return ok && isUnsettled(found) && found.Cause != rules.CauseRebalancing && at.Sub(since) <= f.Grace
}

// Pause is the time until the next check. An unsettled group is watched more closely, to time it well.
func (f *Follower) Pause(interval time.Duration) time.Duration {
	closely := f.AwaitsCommit()
	for _, since := range f.unsettled {
		closely = closely || time.Since(since) <= f.Grace
	}
	if closely {
		return min(interval, max(f.Grace/20, 50*time.Millisecond))
	}
	return interval
}

// Lags returns each declared group's lag, where its offsets were read.
func Lags(c *contract.Contract, s *cluster.Snapshot) []report.Lag {
	lags := []report.Lag{}
	for _, g := range c.Groups {
		lag, seen := report.Lag{Group: g.Name}, s.Groups[g.Name]
		if seen == nil || len(g.Topics) == 0 {
			continue
		}
		if sum := rules.LagOf(g, s); sum.Gap == "" {
			lag.Lag = &sum.Least
		}
		lags = append(lags, lag)
	}
	return lags
}
