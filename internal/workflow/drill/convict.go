package drill

import (
	"encoding/json"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// convict records whatever is wrong with a key that needs no more rounds.
func (r *run) convict(l look) error {
	switch r.judge.Mismatch(l.key).Cause.Rule() {
	case rules.DrillStale:
		r.surplus++
	case rules.DrillMissing:
		r.surplus--
	}
	for _, p := range r.judge.Problems(l.key) {
		if err := r.report(l, p); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) report(l look, p compare.Problem) error {
	at, record := p.At, recordOf(l.notes, p.At)
	var list copyList
	if rule := p.Cause.Rule(); len(l.key.Copies) > 1 && (rule == rules.DrillSplitKey || rule == rules.DrillKeySpelling) {
		list = r.listCopies(l)
	}
	switch p.Cause {
	case compare.LiveTwice, compare.SpelledTwice:
		at = list.surplus(l.key.Copies)
	case compare.LeftoverElsewhere, compare.LeftoverMisspelled:
		r.tally.Removable(p, list.lastRemoval())
	}
	e := r.example(l, at)
	p.Cause, e.Fields = r.refine(l, p, record)
	// A leftover tombstone is where somebody sent it, which says nothing of a partitioner.
	if p.Cause.Rule() == rules.DrillSplitKey && p.Cause != compare.LeftoverElsewhere && record != nil {
		_, compacted := r.keys.Split(record.Key)
		r.tally.Place(p, compacted, partitionsOf(l.key.Copies, p))
	}
	if isOneSided(p) {
		if identity := r.identity(l.notes); identity != nil {
			return r.oneSided.add(l.id, identity, p.Cause, e)
		}
	}
	return r.foundWithCopies(p, e, list)
}

func partitionsOf(copies []fold.Entry, p compare.Problem) (partitions []int32) {
	for _, e := range copies {
		if e.Spelling == p.At.Spelling && (p.Cause != compare.OffPartitioner || e == *p.At) {
			partitions = append(partitions, e.Partition)
		}
	}
	return partitions
}

func (r *run) example(l look, at *fold.Entry) finding.Example {
	e, row := finding.Example{Row: l.notes[0].Row}, l.row()
	if at != nil {
		e.Partition, e.Offset = new(at.Partition), new(at.Offset)
	} else if row != nil && row.Partition >= 0 {
		e.Partition, e.Offset = new(row.Partition), new(row.Offset) // in the source topic
	}
	if !r.o.ShowData {
		return e
	}
	if record := recordOf(l.notes, at); record != nil {
		e.Key, e.Value = r.showRecord(record.Key, record.Value)
	} else if identity := r.identity(l.notes); identity != nil {
		e.Key = r.showIdentity(identity)
	}
	if row != nil && row.Value != nil {
		e.SourceValue = new(r.truth.show(row.Value))
	}
	return e
}

func (r *run) showRecord(key, value []byte) (shownKey, shownValue *string) {
	if value != nil {
		shownValue = new(r.values.Show(value))
	}
	return new(r.keys.Show(key)), shownValue
}

func (r *run) showIdentity(identity []byte) *string {
	if r.topic.State.Key.Format == contract.Bytes {
		return new(decode.Show(contract.Bytes, identity))
	}
	return new(decode.Show(contract.String, identity))
}

// A difference is one line of --differences.
type difference struct {
	Topic string `json:"topic"`
	Rule  string `json:"rule"`
	Cause string `json:"cause"`
	finding.Example
	copyList
}

func (r *run) found(p compare.Problem, e finding.Example) error {
	return r.foundWithCopies(p, e, copyList{})
}

// foundWithCopies counts a problem, and lists it. One whose rule is skipped still counts, since rules share a gate.
func (r *run) foundWithCopies(p compare.Problem, e finding.Example, list copyList) error {
	r.tally.Add(p, e)
	if r.o.Differences == nil || !r.o.Rules.Has(p.Cause.Rule()) {
		return nil
	}
	return json.NewEncoder(phrase.PrintableJSON(r.o.Differences)).Encode(difference{r.topic.Name, p.Cause.Rule(), p.Cause.ID(), e, list})
}
