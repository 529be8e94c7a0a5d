package drill

import (
	"context"
	"time"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/partitioner"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/rebuild"
	"github.com/topicguard/topicguard/internal/state/scan"
)

// A run is the drill of one topic. It takes the stages in turn, and hands what they measured to its gates.
type run struct {
	k      *kafka.Client
	o      Options
	topic  *contract.Topic
	origin origin
	judge  compare.Judge
	gates  gates

	budget   keytable.Budget
	codecs   decode.Codecs
	decoders *scan.Decoders
	rebuilt  *rebuild.Topic
	source   scan.Reader // nil without one
	unopened error       // why the source could not be opened
	live     bool        // the source can be asked about single keys
	account  *account

	figures            outcome.Drill
	partitions         []*partition
	lagging            []int32
	exported, finished bool
}

// openSpills is about how many spills a round of the recheck fills at once.
const openSpills = 6

// drill returns only mistakes. Whatever else goes wrong becomes unknown findings.
func (r *run) drill(ctx context.Context, groups []*contract.Group) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	defer r.close()
	began := time.Now()
	counts, err := r.compare(ctx)
	if failed := r.o.Registry.Err(); failed != nil { // what did not decode then proves nothing
		err, r.account.tally = failed, compare.Tally{}
	}
	r.figures.Story = r.account.story.events()
	if mistake.Is(err) {
		return err
	}
	r.account.tally.SourceIsStore = r.o.Rebuild != nil
	r.gates.keep(r.account.tally.Findings(r.topic, len(r.partitions))...)
	if err != nil {
		r.gates.fail(err)
		return nil
	}
	r.finished = r.source != nil || !r.origin.given
	r.gates.judgeDuration(time.Since(began))
	if r.source != nil {
		r.figures.SourceChecksum = counts.sourceChecksum.String()
		if r.o.Key == nil {
			r.gates.judgeKeyCount(*r.figures.SourceKeys, counts.surplus)
		}
		r.gates.judgeComparison(r.figures, r.account.unrested, r.decoders.Values.KeysOnly())
	}
	if r.o.Key == nil {
		r.gates.judgeSpeed(r.figures, r.o.Rate)
		r.lagging = r.gates.judgeCleaner(r.partitions)
		r.gates.judgeGroups(ctx, r.k, groups, r.partitions)
	}
	r.handOver(ctx)
	return nil
}

// open chooses the formats, and opens both sides. It returns only mistakes.
func (r *run) open(ctx context.Context) error {
	state := r.topic.State
	unreached := r.origin.defaultKey(ctx, r.k.Timeout, state)
	codecs, err := formats{k: r.k, o: r.o, topic: r.topic, origin: r.origin}.choose(ctx)
	if err != nil {
		return err
	}
	r.codecs = codecs
	r.figures.KeyFormat, r.figures.ValueFormat = string(state.Key.Format), string(state.Value.Format)
	r.figures.Envelope = string(state.Value.Envelope)

	var src source.Source
	var decoders *scan.Decoders
	if err = unreached; err == nil {
		src, decoders, err = r.origin.open(ctx, r.k, r.topic, codecs)
	}
	if mistake.Is(err) {
		return scan.Error{Err: err}
	}
	if err != nil {
		// The topic can still be judged by itself.
		err = scan.Error{Err: err}
		r.unopened = err
		r.gates.unknown(finding.Finding{Fix: nextStep(err)}, err.Error(), comparisonRules...)
		if decoders, err = scan.ForRecords(state, codecs, nil); err != nil {
			return err
		}
	}
	_, r.live = src.(source.Database)
	if src != nil && src.Columns() != nil && !r.live && r.origin.location.Path != "" && state.Source.Where+state.Source.Query != "" {
		r.o.progress("the source is a file, so its where or query is not applied")
	}
	r.gates.judgeUncompared(decoders.Uncompared(src))
	r.start(src, decoders)
	return nil
}

// start makes the stages' inputs, of which nothing is read yet.
func (r *run) start(src source.Source, decoders *scan.Decoders) {
	state, tables := r.topic.State, int64(1)
	if _, isLog := src.(source.Log); isLog {
		tables = 2
	}
	r.decoders, r.budget = decoders, keytable.NewBudget(r.o.Memory, tables, openSpills)
	shown := display{Decoders: decoders, keyFormat: state.Key.Format, withData: r.o.ShowData}
	reading := rebuild.Reading{
		Keys:   decoders.Keys,
		Values: func() func([]byte) decode.Value { return decoders.Values.Clone().Record },
		Framed: state.Value.Format.Structured(), Registry: r.o.Registry, Rate: r.o.Rate, Ignore: r.o.Ignore,

		Partitioner:   partitioner.Named(state.Key.Partitioner),
		Versioned:     state.Value.Version != "",
		OldDeletesEnd: r.gates.oldDeletesEnd(),
	}
	r.account = &account{display: shown, topic: r.topic.Name, seen: r.gates.seen, rules: r.o.Rules, lines: r.o.Differences, compared: src != nil}
	r.account.follower = r.o.Follower
	if r.o.Key != nil {
		reading.Only = shown.onlyKey(*r.o.Key)
		r.account.story = &story{display: shown}
	}
	log := replay.New(r.k, r.topic.Name)
	log.ID = r.gates.seen.ID
	r.rebuilt = rebuild.New(log, reading, r.budget)
	if src != nil {
		r.source, r.judge.Compared = scan.New(src, decoders, reading, r.budget), true
	}
}

func (r *run) close() {
	r.rebuilt.Close()
	if r.source != nil {
		r.source.Close()
	}
}
