package drill

import (
	"fmt"
	"strconv"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/state/history"
)

// noise is how much slower than its baseline any run may be.
const noise = 2 * time.Second

func (r *run) add(id string, f finding.Finding) {
	if f.Topic, f.Owner = r.topic.Name, r.topic.Owner; r.o.Rules.Has(id) {
		r.findings = append(r.findings, rules.Must(id).New(r.topic.State.Pos, f))
	}
}

func (r *run) unknown(f finding.Finding, cause string, ids ...string) {
	for _, id := range ids {
		if f.Topic, f.Owner = r.topic.Name, r.topic.Owner; r.o.Rules.Has(id) {
			r.findings = append(r.findings, rules.Must(id).Unknown(r.topic.State.Pos, f, cause))
		}
	}
}

func roughly(seconds float64) string { return units.RoughDuration(int64(seconds * 1000)) }

// judgeComparison judges whether the comparison as a whole proves anything.
func (r *run) judgeComparison() {
	rows := *r.figures.SourceKeys
	if gap := max(r.surplus, -r.surplus); float64(gap) > r.topic.State.Gates.KeyCount*float64(rows) && r.side.only == nil {
		r.add(rules.DrillKeyCount, finding.Finding{
			Count: gap, Want: strconv.FormatInt(rows, 10), Got: strconv.FormatInt(rows+r.surplus, 10),
			Message: fmt.Sprintf("%s against %s in the source, more than %g%% apart", phrase.Count(rows+r.surplus, "live key"), phrase.Number(rows), 100*r.topic.State.Gates.KeyCount),
		})
	}
	r.judgeRestless()
	if r.figures.Keys == 0 && rows == 0 && len(r.figures.Story) == 0 {
		r.unknown(finding.Finding{Fix: "See that the topic, the source and --key are the right ones."}, "both sides are empty, which proves nothing", comparisonRules[:3]...)
	}
	if r.values.KeysOnly() {
		r.add(rules.DrillDifferent, finding.Finding{Level: finding.Info, Cause: rules.CauseKeysOnly, Message: "the source has no column but the key, so only keys were compared"})
	}
}

const describeConfigsFix = "See that these credentials may describe the topic's configs, and drill again."

// judgeDuration refuses a drill during which a tombstone could have come and gone unseen.
// The key would then seem live: stale if the source lacks it, and not missing if the source has it.
func (r *run) judgeDuration(took time.Duration) {
	ids := []string{rules.DrillStale}
	if r.hasSource() {
		ids = append(ids, rules.DrillMissing)
	}
	keep := r.seen.Value(topicconfig.DeleteRetention)
	if ms, ok := topicconfig.Int(keep.Value); !ok {
		r.unknown(finding.Finding{Fix: describeConfigsFix}, "delete.retention.ms is not known, so the drill may have outlasted it: "+keep.Why, ids...)
	} else if took.Milliseconds() > ms {
		r.unknown(finding.Finding{Fix: "Raise delete.retention.ms: a consumer's bootstrap has the same trouble."},
			fmt.Sprintf("the drill took longer than delete.retention.ms (%s), so it may have missed a tombstone", units.Duration(ms)), ids...)
	}
}

func (r *run) judgeSpeed() {
	r.judgeTime("the replay", r.figures.Seconds, r.o.Rate == 0, func(run history.Run) float64 {
		if run.Rate != r.o.Rate {
			return 0
		}
		return run.Seconds
	})
	r.judgeTime("the rebuild command", r.figures.RebuildSeconds, true, func(run history.Run) float64 { return run.RebuildSeconds })
}

func (r *run) judgeTime(what string, seconds float64, fullSpeed bool, earlier func(history.Run) float64) {
	slow := func(limit float64, text string) {
		r.add(rules.DrillSlowdown, finding.Finding{
			Count: r.figures.Keys, Want: fmt.Sprintf("%.3f", limit), Got: fmt.Sprintf("%.3f", seconds),
			Message: fmt.Sprintf("%s took %s, %s", what, roughly(seconds), text),
		})
	}
	if limit := r.topic.State.Tombstones.Bootstrap.Seconds(); limit > 0 && seconds > limit && fullSpeed {
		slow(limit, "and tombstones.bootstrap allows "+roughly(limit))
	}
	if r.o.History == nil {
		return
	}
	baseline := r.o.History.Baseline(r.topic.Name, r.clusterID, earlier)
	if limit := max(baseline*(1+r.topic.State.Gates.Slowdown), baseline+noise.Seconds()); baseline > 0 && seconds > limit {
		slow(limit, fmt.Sprintf("%.0f%% more than its baseline of %s", 100*(seconds/baseline-1), roughly(baseline)))
	}
}

// judgeCleaner returns the partitions on which the cleaner seems behind.
func (r *run) judgeCleaner() []int32 {
	policy := r.seen.Value(topicconfig.CleanupPolicy)
	if !policy.Known {
		r.unknown(finding.Finding{Fix: describeConfigsFix}, policy.Why, rules.DrillCleanerLag)
	}
	if !topicconfig.Compacts(policy.Value) {
		return nil
	}
	config := func(key string) int64 {
		n, _ := topicconfig.Int(setting(r.seen, key))
		return min(n, 1<<61)
	}
	ratio, _ := strconv.ParseFloat(setting(r.seen, "min.cleanable.dirty.ratio"), 64)
	f, superseded, reason := finding.Finding{Certainty: "likely", Cause: "idle-segment"}, int64(0), "the cleaner is behind, or the segment has not rolled for want of new records"
	for id, p := range r.partitions {
		if n, idle := p.backlog(config, ratio); n > 0 {
			if f.Partitions, f.Count, superseded = append(f.Partitions, int32(id)), f.Count+p.copies, superseded+n; !idle {
				f.Cause, reason = "cleaner-behind", "the cleaner is behind"
			}
		}
	}
	if f.Partitions == nil {
		return nil
	}
	f.Message = fmt.Sprintf("at least %s older than a segment's life are still in %s; by inference, %s",
		phrase.Count(superseded, "superseded record"), phrase.Partitions(f.Partitions), reason)
	if now := time.Now(); r.o.History != nil {
		lasted := now.Sub(r.o.History.LaggingSince(r.topic.Name, r.clusterID, f.Partitions, now))
		if f.Message += "; it has lasted " + roughly(lasted.Seconds()); lasted < r.topic.State.Gates.CleanerLag {
			f.Level = finding.Info
		}
	}
	r.add(rules.DrillCleanerLag, f)
	return f.Partitions
}
