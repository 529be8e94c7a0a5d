package drill

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/partitioner"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A run is the drill of one topic.
type run struct {
	k         *kafka.Client
	o         Options
	topic     *contract.Topic
	seen      *cluster.Topic
	clusterID string
	limits    fold.Limits

	codecs  decode.Codecs
	keys    *decode.Keys
	values  *decode.Values
	side    *side
	truth   truth // nil without a source
	untyped bool
	limiter *rate.Limiter // of the source

	judge              compare.Judge
	partitions         []*partition
	rowsRead           atomic.Int64
	sourceSum          uint64
	surplus            int64 // stale keys less missing ones
	oneSided           oneSidedKeys
	restless           restlessKeys
	lagging            []int32
	exported, finished bool

	mu       sync.Mutex // guards tally and the story during the replay
	tally    compare.Tally
	figures  outcome.Drill
	findings []finding.Finding
}

var (
	comparisonRules = []string{rules.DrillStale, rules.DrillMissing, rules.DrillDifferent, rules.DrillKeyCount, rules.DrillSource}
	replayRules     = []string{
		rules.DrillSplitKey, rules.DrillKeySpelling, rules.DrillFalseTombstone, rules.DrillUndecodable, rules.DrillVersion,
		rules.DrillNullKey, rules.DrillSlowdown, rules.DrillTombstoneRisk, rules.DrillCleanerLag,
	}
)

// A sourceError comes from the source, and not from the topic.
type sourceError struct{ error }

func (e sourceError) Error() string { return "the source: " + e.error.Error() }
func (e sourceError) Unwrap() error { return e.error }

func limiter(perSecond int) *rate.Limiter {
	if perSecond == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(perSecond), max(1, perSecond/20))
}

// pace counts a row of the source, and keeps to --rate.
func (r *run) pace(ctx context.Context) error {
	if r.rowsRead.Add(1); r.limiter != nil {
		return r.limiter.Wait(ctx)
	}
	return nil
}

func (r *run) newSide(topic string) *side {
	s := &side{
		log: replay.New(r.k, topic), table: fold.NewTable(r.limits), limits: r.limits, keys: r.keys,
		framed: r.topic.State.Value.Format.Structured(), registry: r.o.Registry,
		values: func() func([]byte) decode.Value { return r.values.Clone().Record },
	}
	if s.log.Limiter = limiter(r.o.Rate); r.o.Key != nil {
		s.only = r.onlyKey(*r.o.Key)
	}
	return s
}

// drill returns only mistakes. Whatever else goes wrong becomes unknown findings.
func (r *run) drill(ctx context.Context, groups []*contract.Group) error {
	if err := r.chooseFormats(ctx); err != nil {
		return err
	}
	r.oneSided.notes, r.limiter = fold.NewNotes(r.limits), limiter(r.o.Rate)
	defer r.close()
	if err := r.connect(ctx); mistake.Is(err) {
		return sourceError{err}
	} else if err != nil {
		// The topic can still be judged by itself.
		r.unknown(finding.Finding{Fix: nextStep(sourceError{err})}, sourceError{err}.Error(), comparisonRules...)
		if err := r.decoders(r.topic.State.Source.Key, nil, nil); err != nil {
			return err
		}
	}
	r.side, r.judge.Compared = r.newSide(r.topic.Name), r.truth != nil
	r.side.ignore, r.side.log.ID, r.side.oldDeletesEnd = r.o.Ignore, r.seen.ID, r.oldDeletesEnd()
	r.side.partitioner, r.side.versioned = partitioner.Named(r.topic.State.Key.Partitioner), r.topic.State.Value.Version != ""

	began := time.Now()
	err := r.compare(ctx)
	if failed := r.o.Registry.Err(); failed != nil { // what did not decode then proves nothing
		err, r.tally = failed, compare.Tally{}
	}
	if mistake.Is(err) {
		return err
	}
	r.tally.SourceIsStore = r.o.Rebuild != nil
	for _, f := range r.tally.Findings(r.topic, len(r.partitions)) {
		if r.o.Rules.Has(f.Rule) {
			r.findings = append(r.findings, f)
		}
	}
	if err != nil {
		r.fail(err)
		return nil
	}
	r.finished = r.truth != nil || !r.hasSource()
	r.judgeDuration(time.Since(began))
	if r.truth != nil {
		r.figures.SourceChecksum = fold.Checksum(r.sourceSum)
		r.judgeComparison()
	}
	if r.side.only == nil {
		r.judgeSpeed()
		r.lagging = r.judgeCleaner()
		r.judgeGroups(ctx, groups)
	}
	return nil
}

func (r *run) hasSource() bool { return r.o.Source != "" || r.topic.State.Source.URL != "" }

func (r *run) compare(ctx context.Context) error {
	if err := r.replay(ctx); err != nil {
		return err
	}
	replayed := time.Now()
	r.sortStory()
	suspects, err := r.firstPass(ctx)
	if err == nil && r.o.Export != nil {
		err = r.export(ctx, r.o.Export)
		r.exported = err == nil
	}
	if err != nil {
		suspects.Close()
		return err
	}
	// What was convicted before a failure is still reported.
	if err := errors.Join(r.recheck(ctx, suspects, replayed), r.reportOneSided(ctx)); err != nil {
		return err
	}
	if r.side.only == nil {
		if err := r.judgeReadable(ctx); err != nil {
			return err
		}
	}
	return r.side.confirm(ctx)
}

func (r *run) close() {
	r.oneSided.notes.Close()
	if r.side != nil {
		r.side.table.Close()
	}
	if r.truth != nil {
		r.truth.close()
	}
}
