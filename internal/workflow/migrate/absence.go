package migrate

import (
	"bytes"
	"slices"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// An absence is what is known of the published keys whose old key has no record any more.
// Such a key may have been deleted, and its tombstone purged. But a retire and retention leave the same nothing behind.
type absence struct {
	keys    int64
	trimmed int64 // those whose record lay where the log no longer reaches
	erased  int64 // those that still have a retire's tombstone, perhaps another migration's

	// By old partition: the first live record, and the last one that publish copied.
	firstLive, lastCopied map[int32]int64
}

func newAbsence() absence {
	return absence{firstLive: map[int32]int64{}, lastCopied: map[int32]int64{}}
}

func (a *absence) sawLive(old record) {
	if first, ok := a.firstLive[old.partition]; !ok || old.offset < first {
		a.firstLive[old.partition] = old.offset
	}
}

func (a *absence) sawCopied(link record) {
	a.lastCopied[link.partition] = max(a.lastCopied[link.partition], link.offset)
}

// add counts a key, given the old record that publish had copied to it.
func (a *absence) add(source record, log *replay.Log) {
	a.keys++
	if isTrimmed(source, log) {
		a.trimmed++
	}
	if source.by == byRetire {
		a.erased++
	}
}

// looksRetired reports whether the old log is as a retire leaves it: nothing is live that was there when publish ran.
func (a *absence) looksRetired() bool {
	if a.erased > 0 {
		return true
	}
	for partition, last := range a.lastCopied {
		if first, ok := a.firstLive[partition]; ok && first <= last {
			return false
		}
	}
	return a.keys > 0
}

// isTrimmed reports whether a record's offset is outside the log. Kafka's cleaner moves neither end, so something else removed it.
func isTrimmed(rec record, log *replay.Log) bool {
	p := int(rec.partition)
	return p < 0 || p >= len(log.Ends) || rec.offset < log.Starts[p] || rec.offset >= log.Ends[p]
}

// hasLostRecords reports whether retention or a request to delete records has ever moved the start of a partition.
func hasLostRecords(log *replay.Log) bool {
	return slices.ContainsFunc(log.Starts, func(start int64) bool { return start > 0 })
}

// forwardAbsent tells the new keys that publish wrote for an old key if no producer's record of that key is left.
func (r *run) forwardAbsent(s *survey, id fold.ID, cells []cell, links []record) error {
	present := slices.ContainsFunc(cells, func(c cell) bool { return !c.erased() })
	for _, link := range links {
		s.absence.sawCopied(link)
		if present {
			continue
		}
		link.key = idBytes(id)
		if cells != nil {
			link.by = byRetire
		}
		if err := r.forward(s, link, absentNote, link.other); err != nil {
			return err
		}
	}
	return nil
}

// absentSource returns the place of the old record that a cell was copied from, if its key is absent.
func absentSource(notes []fold.Note, c *cell) *record {
	if c.by != byPublish {
		return nil
	}
	for _, source := range slices.Backward(recordsOf(notes, absentNote)) {
		if bytes.Equal(source.key, c.other) {
			return &source
		}
	}
	return nil
}

// restsOnAbsence reports whether the new key differs only because its old key has no record: no other old key has a later value for it.
func (p *pair) restsOnAbsence() bool {
	return p.absent != nil && (p.winner == nil || p.winner.time <= p.cell.time)
}
