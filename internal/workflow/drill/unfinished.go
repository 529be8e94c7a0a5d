package drill

import (
	"context"
	"errors"
	"slices"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

var (
	errAbsent  = errors.New("the topic does not exist, or could not be described")
	errTrimmed = errors.New("live keys were removed from the start of the log during the drill")
)

// confirm makes sure that the topic still has what was folded. The source may have taken hours to read.
func (s *side) confirm(ctx context.Context) error {
	starts, err := s.log.Confirm(ctx)
	if err != nil || slices.Equal(starts, s.log.Starts) {
		return err
	}
	// A record below the new start is no loss if a later one has replaced it.
	if err := s.log.CatchUp(ctx, s.sinks(ignore)); err != nil {
		return err
	}
	return s.table.Join(ctx, func(_ fold.ID, copies []fold.Entry, _ []fold.Note) error {
		for _, e := range copies {
			if compare.IsLive(e) && int(e.Partition) < len(starts) && e.Offset < starts[e.Partition] {
				return errTrimmed
			}
		}
		return nil
	})
}

// fail makes every rule unknown, past any waiver, since the drill did not finish.
func (r *run) fail(err error) {
	from, ids := len(r.findings), replayRules
	if r.hasSource() {
		ids = slices.Concat(comparisonRules, replayRules)
	}
	f := finding.Finding{Fix: "The drill did not finish. " + nextStep(err)}
	r.unknown(f, err.Error(), ids...)
	if len(r.findings) == from {
		f.Topic, f.Owner = r.topic.Name, r.topic.Owner
		r.findings = append(r.findings, rules.Must(rules.DrillStale).Unknown(r.topic.State.Pos, f, err.Error()))
	}
	for i := from; i < len(r.findings); i++ {
		r.findings[i].Stakes = ""
	}
}

// nextStep says what to do about the error that stopped a drill.
func nextStep(err error) string {
	switch {
	case mistake.Is(err):
		return "Correct this topic's state section, its source or the call, and drill again."
	case errors.Is(err, replay.ErrReplaced), errors.Is(err, errTrimmed):
		return "Find out what removed the records. Then drill again, to see what the topic has now."
	case errors.Is(err, errAbsent):
		return "See that the topic exists, and that these credentials may describe it."
	case errors.As(err, new(sourceError)):
		return "See that the source can be reached and read with its url, and drill again."
	}
	return "See that the brokers and any Schema Registry answer, and allow these credentials to read. Then drill again, with a longer --timeout if they are slow."
}
