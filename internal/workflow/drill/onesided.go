package drill

import (
	"context"
	"encoding/json"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// oneSidedKeys holds back the keys that only one side has, since their cause shows only when all are known:
// the other side may have one in another spelling, and if they are most keys the contract is suspect.
type oneSidedKeys struct {
	notes  *fold.Notes
	counts compare.OneSided
}

func isOneSided(p compare.Problem) bool {
	return p.Cause == compare.NeverDeleted || p.Cause.Rule() == rules.DrillMissing && p.At == nil
}

func (o *oneSidedKeys) add(id fold.ID, identity []byte, cause compare.Cause, e finding.Example) error {
	if cause != compare.LostToRetention { // which the log itself explains
		o.counts.Add(cause, identity)
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return o.notes.Add(fold.Note{ID: fold.IDOf([]byte(decode.Loose(identity))), Kind: uint8(cause), Row: int64(id.Lo), Value: data})
}

// each gives every key with its final cause.
func (o *oneSidedKeys) each(ctx context.Context, contractIsSuspect bool, fn func(compare.Problem, finding.Example) error) error {
	isStale := func(n fold.Note) bool { return compare.Cause(n.Kind) == compare.NeverDeleted }
	return fold.Each(ctx, func(_ fold.ID, _ []fold.Entry, notes []fold.Note) error {
		onBothSides := isStale(notes[0]) && !isStale(notes[len(notes)-1])
		for _, n := range notes {
			cause := compare.Cause(n.Kind)
			switch {
			case contractIsSuspect && isStale(n):
				cause = compare.StaleByContract
			case contractIsSuspect && cause != compare.LostToRetention:
				cause = compare.MissingByContract
			case onBothSides && isStale(n):
				cause = compare.StaleSpelling
			case onBothSides:
				cause = compare.MissingSpelling
			}
			var e finding.Example
			if err := json.Unmarshal(n.Value, &e); err != nil {
				return err
			}
			if err := fn(compare.Problem{Cause: cause}, e); err != nil {
				return err
			}
		}
		return nil
	}, o.notes)
}

func (r *run) reportOneSided(ctx context.Context) error {
	if r.side.only == nil {
		r.tally.Suspicion = r.oneSided.counts.Suspicion(r.topic.State.Key.Format, r.figures.Keys)
	}
	return r.oneSided.each(ctx, r.tally.Suspicion != "", r.found)
}
