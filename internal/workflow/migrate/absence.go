package migrate

import (
	"slices"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// An absentKey is an old key that publish copied, and that has no record of a producer's any more.
type absentKey struct {
	id     keytable.ID
	origin position // of the record that was copied
	erased bool     // it still has a retire's tombstone
}

func absentKeyFields(c *keytable.Codec, k *absentKey) {
	idFields(c, &k.id)
	positionFields(c, &k.origin)
	c.Bool(&k.erased)
}

// An absence is what is known of the published keys whose old key has no record any more.
// Such a key may have been deleted, and its tombstone purged. But a retire and retention leave the same nothing behind.
type absence struct {
	keys    int64
	trimmed int64 // those whose record lay where the log no longer reaches
	erased  int64 // those that still have a retire's tombstone, perhaps another migration's

	// By old partition: the first live record, and the last one that publish copied.
	firstLive, lastCopied map[int32]int64
}

func (a *absence) sawLive(old position) {
	if first, ok := a.firstLive[old.partition]; !ok || old.offset < first {
		a.firstLive[old.partition] = old.offset
	}
}

func (a *absence) sawCopied(origin position) {
	a.lastCopied[origin.partition] = max(a.lastCopied[origin.partition], origin.offset)
}

func (a *absence) add(key *absentKey, log *replay.Log) {
	a.keys++
	if isTrimmed(key.origin, log) {
		a.trimmed++
	}
	if key.erased {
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
func isTrimmed(rec position, log *replay.Log) bool {
	p := int(rec.partition)
	return p < 0 || p >= len(log.Ends) || rec.offset < log.Starts[p] || rec.offset >= log.Ends[p]
}

// hasLostRecords reports whether retention or a request to delete records has ever moved the start of a partition.
func hasLostRecords(log *replay.Log) bool {
	return slices.ContainsFunc(log.Starts, func(start int64) bool { return start > 0 })
}
