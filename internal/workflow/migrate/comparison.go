package migrate

import (
	"cmp"
	"context"
	"time"

	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/recheck"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A comparison reads both sides until each key that differs has either matched or stood still.
type comparison struct {
	reader *reader
	ledger *ledger
	// suspects has the keys that differed in the last look, each with its fingerprint then. It is empty before the first.
	suspects    *keytable.Spill[int64]
	differences problems
	last        *survey
}

func (c *comparison) run(ctx context.Context, loop recheck.Loop) error {
	c.suspects = keytable.NewSpill(c.reader.budget, keytable.Int[int64])
	defer func() { c.suspects.Close() }()
	left, err := c.look(ctx)
	if err != nil {
		return err
	}
	left, err = loop.Run(ctx, left, func(recheck.Round) (recheck.Left, error) { return c.look(ctx) })
	c.last.counts.InFlight = left.Keys
	return err
}

// look reads both sides once. In the first look every key that differs is a suspect. Later only
// the suspects count: one that matches is cleared, and one that is unchanged and differs is found.
func (c *comparison) look(ctx context.Context) (recheck.Left, error) {
	suspects := c.suspects
	defer suspects.Close()
	c.suspects = keytable.NewSpill(c.reader.budget, keytable.Int[int64])
	s, err := c.reader.survey(ctx, c.ledger, false)
	defer s.close()
	c.last = s
	if err == nil {
		err = c.reader.translate(ctx, s, nil)
	}
	if err != nil {
		return recheck.Left{}, err
	}
	j := newJudge(s.m, c.ledger, time.Now())
	first := suspects.Len() == 0
	oldLoses := writegate.Retention(s.m.old.topic) != ""
	var oldSum, newSum keytable.Checksum
	err = s.pairs(ctx, j, func(p *pair) error {
		if p.winner != nil {
			oldSum += keytable.Share(p.id, s.m.values.Record(p.wanted()).Digest)
		}
		if p.live() {
			newSum += keytable.Share(p.id, s.m.values.Record(p.value()).Digest)
		}
		cause, exempt := j.difference(p)
		before := suspects.Values()
		switch {
		case exempt:
			s.counts.Exempt++
		case cause == "", !first && len(before) == 0:
		case first || before[0] != p.fingerprint():
			return c.suspects.Add(p.id, p.fingerprint())
		case p.restsOnAbsence() && (oldLoses || isTrimmed(p.absent.origin, s.oldLog)):
			c.differences.addPair(expired, p)
		default:
			c.differences.addPair(cause, p)
		}
		return nil
	}, suspects)
	s.counts.OldChecksum, s.counts.NewChecksum = oldSum.String(), newSum.String()
	return recheck.Left{Keys: c.suspects.Len(), Differing: c.suspects.Len()}, cmp.Or(err, c.reader.registry.Err())
}
