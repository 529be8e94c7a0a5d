package migrate

import (
	"errors"
	"fmt"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A refusal is a gate that is not met. Without a fix, it has that of its cause.
type refusal struct{ cause, why, fix string }

func (e refusal) Error() string { return e.why }

// The causes of refusals that several steps give.
const (
	tooEarly     = "too-early"
	retiring     = "retiring"
	looksRetired = "looks-retired"
	trimmed      = "trimmed"
	damagedCell  = "damaged-cell"
)

// asRefusal takes in the write gate's refusals too.
func asRefusal(err error) (refusal, bool) {
	if gate, ok := errors.AsType[*writegate.Refusal](err); ok {
		return refusal{cause: gate.Cause, why: gate.Reason}, true
	}
	return errors.AsType[refusal](err)
}

// basis is what the gate needs to know of a batch that takes one side for the truth.
func (r *run) basis(s *survey, trusted side) writegate.Basis {
	log, live := s.oldLog, s.counts.NewKeys
	if trusted == newSide {
		log, live = s.newLog, s.counts.OldKeys
	}
	source := writegate.Source{Name: log.Topic, Read: s.extent, Log: log, Loses: writegate.Retention(r.snapshot.Topic(log.Topic))}
	return writegate.Basis{Trusted: source, Live: live, AllowLoss: r.o.AllowLoss}
}

// judgeRetention warns of a trusted topic that drops live keys.
func (r *run) judgeRetention(topic string) {
	if why := writegate.Retention(r.snapshot.Topic(topic)); why != "" {
		r.add(rules.MigrateGate, finding.Finding{Topic: topic, Level: finding.Warning, Cause: "retention", Message: "retention drops its live keys, which then do not come along: " + why})
	}
}

// mayPublish returns the first reason not to write a batch. What --allow cannot release comes first.
func (r *run) mayPublish(s *survey, b *batch) error {
	if s.retired.Load() || r.ledger.Retire != nil {
		return errRetiring
	}
	if s.published.Load() && r.unrecorded {
		return refusal{cause: "no-record", why: r.m.To + " has this migration's records, and " + r.store.path() + " is not here"}
	}
	basis := r.basis(s, oldSide)
	err := b.changes.Check(basis)
	if refused, ok := asRefusal(err); r.o.AllowLoss || ok && refused.cause != writegate.ManyDeletes {
		return err
	}
	// These say why there are deletes, which helps more than their share does.
	absent := s.absence
	switch {
	case absent.keys > 0 && s.counts.OldKeys+s.counts.OldTombstones == 0:
		return refusal{cause: looksRetired, why: "no old key has any record, so every published key would be deleted"}
	case absent.looksRetired(), absent.keys > 0 && r.ledger.Cutover != nil:
		return refusal{cause: looksRetired, why: fmt.Sprintf("%s looks retired: it has no record and no delete of %s, which would be deleted from %s",
			r.m.From, phrase.Count(absent.keys, "published key"), r.m.To)}
	case absent.trimmed > 0:
		return refusal{cause: trimmed, why: fmt.Sprintf("%s would be deleted, though %s may just have lost their records: its log no longer has those offsets",
			phrase.Count(absent.trimmed, "key"), r.m.From)}
	case b.Total() > 0 && s.doubts.damaged() > 0:
		return damagedMapping(s)
	case b.Total() > 0 && writegate.LargeShare(s.doubts.remapped, s.counts.OldKeys):
		return refusal{cause: "remapped", why: fmt.Sprintf("%s of %s now map to another new key than they were published under",
			phrase.Number(s.doubts.remapped), phrase.Count(s.counts.OldKeys, "old key"))}
	}
	return err
}

func (r *run) mayRollBack(s *survey, b *batch) error {
	switch {
	case r.o.AllowLoss:
	case s.absence.looksRetired():
		return refusal{cause: looksRetired, why: fmt.Sprintf("%s looks retired, and %s knows of no retire: %s would be taken for deleted, and not restored",
			r.m.From, r.store.path(), phrase.Count(s.absence.keys, "key"))}
	case s.doubts.damaged() > 0:
		return damagedMapping(s)
	}
	return b.changes.Check(r.basis(s, newSide))
}

func damagedMapping(s *survey) error {
	return refusal{cause: damagedCell, why: "the mapping looks damaged in " + phrase.Count(s.doubts.damaged(), "cell") + ", so nothing was written"}
}
