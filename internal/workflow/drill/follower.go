package drill

import (
	"context"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/rebuild"
	"github.com/topicguard/topicguard/internal/state/recheck"
	"github.com/topicguard/topicguard/internal/state/scan"
)

// A Follower goes on from a drill, as a repair does.
type Follower interface {
	// Record is shown each record of the replay, and Aborted each one of an aborted transaction. Partitions call them side by side.
	Record(*replay.Record, *keytable.Entry)
	Aborted(*replay.Record) error
	// Found is given each difference.
	Found(compare.Difference) error
	// Finished is called once every key is judged, with both sides still open.
	Finished(context.Context, Sides)
}

// Sides is what a finished drill has read.
type Sides struct {
	Topic    *rebuild.Topic
	Source   scan.Reader // nil if the contract has none
	Location source.Location
	Decoders *scan.Decoders
	Codecs   decode.Codecs
	Budget   keytable.Budget
	Seen     *cluster.Topic
	Figures  outcome.Drill
	// Recheck is the stage that the drill used, to look at more keys with.
	Recheck recheck.Stage
}

func (r *run) handOver(ctx context.Context) {
	if r.o.Follower == nil || !r.finished {
		return
	}
	r.o.Follower.Finished(ctx, Sides{
		Topic: r.rebuilt, Source: r.source, Location: r.origin.location, Decoders: r.decoders, Codecs: r.codecs,
		Budget: r.budget, Seen: r.gates.seen, Figures: r.figures, Recheck: r.stage,
	})
}
