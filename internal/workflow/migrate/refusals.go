package migrate

import (
	"errors"
	"fmt"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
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

// mayStart holds a step to what it needs of the topics.
func mayStart(m *sides, step string) error {
	for _, side := range []*side{m.old, m.new} {
		if side.topic.Absent() {
			return refusal{cause: "no-topic", why: "topic " + side.name + " does not exist"}
		} else if !side.topic.Present() {
			return errors.New(side.topic.Exists.Why)
		}
	}
	policy := m.new.topic.Value(topicconfig.CleanupPolicy)
	compactOnly := topicconfig.Compacts(policy.Value) && !topicconfig.Deletes(policy.Value)
	switch {
	case !policy.Known:
		return errors.New(policy.Why)
	case step == "status":
		return nil
	case !compactOnly && step != "rollback":
		return refusal{cause: "target-policy", why: m.To + " is not compact-only, so retention would drop the new keys"}
	}
	return m.new.keys.Spellable()
}

// mayPublish returns the first reason not to write a batch. What --allow cannot release comes first.
func mayPublish(b *batch, file *ledgerFile, allowLoss bool) error {
	s := b.survey
	if s.retired.Load() || file.ledger.Retire != nil {
		return errRetiring
	}
	if s.published.Load() && file.unrecorded {
		return refusal{cause: "no-record", why: s.m.To + " has this migration's records, and " + file.path() + " is not here"}
	}
	err := b.changes.Check(s.basis(s.m.old, allowLoss))
	if refused, ok := asRefusal(err); allowLoss || ok && refused.cause != writegate.ManyDeletes {
		return err
	}
	// These say why there are deletes, which helps more than their share does.
	absent := s.absence
	switch {
	case absent.keys > 0 && s.counts.OldKeys+s.counts.OldTombstones == 0:
		return refusal{cause: looksRetired, why: "no old key has any record, so every published key would be deleted"}
	case absent.looksRetired(), absent.keys > 0 && file.ledger.Cutover != nil:
		return refusal{cause: looksRetired, why: fmt.Sprintf("%s looks retired: it has no record and no delete of %s, which would be deleted from %s",
			s.m.From, phrase.Count(absent.keys, "published key"), s.m.To)}
	case absent.trimmed > 0:
		return refusal{cause: trimmed, why: fmt.Sprintf(
			"%s would be deleted, though %s may just have lost their records: its log no longer has those offsets",
			phrase.Count(absent.trimmed, "key"), s.m.From)}
	case b.Total() > 0 && s.doubts.damaged() > 0:
		return damagedMapping(s)
	case b.Total() > 0 && writegate.LargeShare(s.doubts.remapped, s.counts.OldKeys):
		return refusal{cause: "remapped", why: fmt.Sprintf("%s of %s now map to another new key than they were published under",
			phrase.Number(s.doubts.remapped), phrase.Count(s.counts.OldKeys, "old key"))}
	}
	return err
}

func mayRollBack(b *batch, file *ledgerFile, allowLoss bool) error {
	s := b.survey
	switch {
	case allowLoss:
	case s.absence.looksRetired():
		return refusal{cause: looksRetired, why: fmt.Sprintf(
			"%s looks retired, and %s knows of no retire: %s would be taken for deleted, and not restored",
			s.m.From, file.path(), phrase.Count(s.absence.keys, "key"))}
	case s.doubts.damaged() > 0:
		return damagedMapping(s)
	}
	return b.changes.Check(s.basis(s.m.new, allowLoss))
}

func damagedMapping(s *survey) error {
	return refusal{cause: damagedCell, why: "the mapping looks damaged in " + phrase.Count(s.doubts.damaged(), "cell") + ", so nothing was written"}
}
