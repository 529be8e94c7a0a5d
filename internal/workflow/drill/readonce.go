package drill

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/recheck"
)

// spareRecent is for standard input, which cannot be asked again. A key that differs, and was written since
// shortly before the input began, may only be newer than its line. So it counts as in flight, and not as wrong.
// The result is how far such keys put the two sides' key counts apart, once the stage has run.
func (r *run) spareRecent(stage *recheck.Stage) (surplus *int64) {
	surplus = new(int64)
	if !r.gates.readOnce {
		return surplus
	}
	found, since := stage.Found, r.o.Began.Add(-r.o.Settle)
	isRecent := func(c compare.Copy) bool { return !time.UnixMilli(c.Written).Before(since) }
	stage.Found = func(d compare.Difference) error {
		rule := d.Cause.Rule()
		if reversed[rule] == "" || !slices.ContainsFunc(d.Copies, isRecent) {
			return found(d)
		}
		switch rule {
		case rules.DrillStale:
			*surplus++
		case rules.DrillMissing:
			*surplus--
		}
		stage.Unrested(recheck.InFlight, d)
		return nil
	}
	return surplus
}
