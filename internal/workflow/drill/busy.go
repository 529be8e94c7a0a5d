package drill

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A key that keeps changing can equal its row by chance, as a flag does every other time. And a publisher
// that is always one change behind passes through every value. So its match is proof only at one version.

const (
	// busyRecords is how many records between two looks make a key busy. One is a change that was in flight.
	busyRecords = 2
	// busyWatch is how long after the replay a topic that is being written is watched for busy keys.
	busyWatch = time.Second
)

// suspectBusy adds the keys that matched at first, and have kept changing since. It closes the old suspects.
func (r *run) suspectBusy(ctx context.Context, old *suspects, replayed time.Time) (*suspects, error) {
	recent := replayed.Add(-r.o.Settle).UnixMilli()
	if slices.ContainsFunc(r.partitions, func(p *partition) bool { return p.latest >= recent }) {
		retry.Sleep(ctx, min(r.o.Settle, busyWatch)-time.Since(replayed))
	}
	tail := fold.NewNotes(r.limits)
	defer tail.Close()
	err := r.tail(ctx, func(fold.ID) bool { return true }, tail)
	if err != nil || tail.Len() < busyRecords {
		return old, err
	}
	defer old.Close()
	next := r.newSuspects()
	next.unsettled, next.thorough = old.unsettled, old.thorough
	return next, r.side.table.JoinNoted(ctx, func(id fold.ID, copies []fold.Entry, notes []fold.Note) error {
		if notes[0].Kind == suspectNote {
			return next.Add(notes[0])
		}
		if len(notes) < busyRecords {
			return nil
		}
		// Its row is not at hand. Any row that differs from the topic will count as a change, and get another round.
		k := compare.Key{Copies: copies}
		if live, _ := k.Live(); live != nil {
			k.Rows, k.Digest = 1, live.Digest
		}
		return next.add(id, k, nil, true, versions{})
	}, old.Notes, tail)
}

// versions is what a look found of a key's value.version on the two sides.
type versions struct {
	known   bool // the row has one
	source  int64
	inTopic bool // the topic's record has the same
	// conflicts counts the looks whose version the topic has had only with another value.
	conflicts uint8
}

func (v versions) encode() []byte {
	if !v.known {
		return nil
	}
	data := append(binary.BigEndian.AppendUint64(nil, uint64(v.source)), v.conflicts, 0)
	if v.inTopic {
		data[9] = 1
	}
	return data
}

func decodeVersions(data []byte) versions {
	if data == nil {
		return versions{}
	}
	return versions{known: true, source: int64(binary.BigEndian.Uint64(data)), conflicts: data[8], inTopic: data[9] == 1}
}

func (r *run) versionsAt(l look) (v versions) {
	if row := l.row(); r.side.versioned && l.key.Rows == 1 && row != nil && row.Value != nil {
		v.source, v.known = r.truth.version(row.Value)
	}
	live, n := l.key.Live()
	v.inTopic = v.known && n == 1 && live.Version == v.source
	return v
}

// passing notes a record of the tail.
func passing(e fold.Entry) fold.Note {
	n := fold.Note{ID: e.ID, Kind: passingNote}
	if compare.IsLive(e) {
		n.Digest = e.Digest
		n.Value = versions{known: e.Version != fold.NeverVersioned, source: e.Version}.encode()
	}
	return n
}

// A trail is a key's records since the last look, held against the row of that look.
type trail struct {
	busy         bool
	hadValue     bool  // a record had the row's value
	hadAtVersion bool  // and the row's version with it
	conflicts    uint8 // 0 unless the row's version came only with another value
}

func trailOf(notes []fold.Note) (t trail) {
	before := notes[0]
	row := decodeVersions(before.Value)
	records, hadVersion := 0, row.inTopic
	for _, n := range notes {
		if n.Kind != passingNote {
			continue
		}
		records++
		record := decodeVersions(n.Value)
		sameValue := n.Digest == before.Digest
		sameVersion := row.known && record.known && record.source == row.source
		hadVersion = hadVersion || sameVersion
		t.hadValue = t.hadValue || sameValue
		t.hadAtVersion = t.hadAtVersion || sameValue && sameVersion
	}
	t.busy = records >= busyRecords
	if hadVersion && !t.hadAtVersion {
		t.conflicts = row.conflicts + 1
	}
	return t
}

// A keySample counts keys, and keeps the first few as examples.
type keySample struct {
	count    int64
	examples []finding.Example
}

func (s *keySample) add(e finding.Example) {
	s.count++
	if len(s.examples) < 5 {
		s.examples = append(s.examples, e)
	}
}

// restlessKeys are the keys that were never seen at rest.
type restlessKeys struct {
	inFlight  keySample // never matched
	inPassing keySample // matched, perhaps by chance
	atVersion keySample // matched at one version
}

func (r *run) judgeRestless() {
	if keys := r.restless.inFlight; keys.count > 0 {
		r.unknown(finding.Finding{Count: keys.count, Examples: keys.examples, Fix: "Run again with a longer --settle, or at a quieter time."},
			fmt.Sprintf("%s kept changing through %d rechecks and never matched", phrase.Count(keys.count, "key"), maxRounds), comparisonRules[:3]...)
	}
	if keys := r.restless.inPassing; keys.count > 0 {
		r.add(rules.DrillDifferent, finding.Finding{
			Level: finding.Warning, Cause: rules.CauseSeenInPassing, Count: keys.count, Examples: keys.examples,
			Message: phrase.Count(keys.count, "key") + " never came to rest, and matched only in passing; a publisher that is always one change behind would look the same",
		})
	}
	if keys := r.restless.atVersion; keys.count > 0 {
		r.add(rules.DrillDifferent, finding.Finding{
			Level: finding.Info, Cause: rules.CauseSeenInPassing, Count: keys.count, Examples: keys.examples, Fix: "To see their last change too, drill when they are at rest.",
			Message: phrase.Count(keys.count, "key") + " never came to rest, and matched in passing at the same value.version",
		})
	}
}
