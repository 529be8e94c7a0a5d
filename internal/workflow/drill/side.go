package drill

import (
	"github.com/zeebo/xxh3"

	"github.com/topicguard/topicguard/internal/kafka/partitioner"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/record/registry"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// The kinds of note, in the order in which a join gives them.
const (
	// suspectNote is what the last pass saw of a key: see suspect.
	suspectNote uint8 = iota
	// recordNote is the last record of one copy.
	recordNote
	// timesNote has the recordTimes of such a record, if they were asked for.
	timesNote
	// rowNote is a row of the source. Its Key is the identity, and its Value is the truth's own business.
	rowNote
	// passingNote is the digest of a record in the tail; 0 for a delete. Its Value has its version.
	passingNote
)

// A side is a topic being folded: the drilled one, or one that serves as its source.
type side struct {
	log      *replay.Log
	table    *fold.Table
	limits   fold.Limits
	keys     *decode.Keys
	framed   bool // the values may name their schema in a header
	registry *registry.Client
	// values returns a decoder for one goroutine.
	values      func() func(raw []byte) decode.Value
	partitioner *partitioner.Partitioner
	versioned   bool
	// oldDeletesEnd is the time, in milliseconds, before which a tombstone is an OldTombstone.
	oldDeletesEnd int64
	// only, if set, picks the keys that are folded.
	only   func(identity []byte) bool
	ignore func(key []byte) bool
}

// An observer is shown each record of a partition. The entry is nil for one that is not folded.
type observer func(r *replay.Record, e *fold.Entry) error

var stateFlags = [...]fold.Flags{
	decode.Live: 0, decode.Tombstone: fold.Tombstone, decode.SoftDeleted: fold.SoftDeleted,
	decode.FalseTombstone: fold.FalseTombstone, decode.Undecodable: fold.BadValue, decode.DeleteEvent: fold.Tombstone | fold.Unswept,
}

// join puts the headers that name a record's schemas into its key and value.
func (s *side) join(r *replay.Record) {
	if r.Key = s.keys.Join(r.Header(framing.KeyHeader), r.Key); s.framed {
		r.Value = framing.Join(r.Header(framing.ValueHeader), r.Value)
	}
}

// folder returns the function that folds one partition's records.
func (s *side) folder(observe observer) func(*replay.Record) error {
	keys, value, partitions := s.keys.Clone(), s.values(), len(s.log.Ends)
	var e fold.Entry
	return func(r *replay.Record) error {
		compacted := r.Key // what the broker goes by
		if s.join(r); r.Key == nil || s.ignore != nil && s.ignore(r.Key) {
			return observe(r, nil)
		}
		identity, ok := keys.Record(r.Key)
		if s.only != nil && !s.only(identity) {
			return observe(r, nil)
		}
		v := value(r.Value)
		e = fold.Entry{
			ID: fold.IDOf(identity), Spelling: uint32(xxh3.Hash(compacted)), Partition: r.Partition, Offset: r.Offset,
			Digest: v.Digest, Version: fold.NeverVersioned, Flags: stateFlags[v.State],
		}
		if v.HasVersion {
			e.Version = v.Version
		} else if s.versioned && v.State == decode.Live {
			e.Flags |= fold.NoVersion
		}
		if r.Value == nil && r.Timestamp >= 0 && r.Timestamp < s.oldDeletesEnd {
			e.Flags |= fold.OldTombstone
		}
		if v.Toasted {
			e.Flags |= fold.Toasted
		}
		if v.RowKey != 0 && ok && v.RowKey != xxh3.Hash(identity) {
			e.Flags |= fold.WrongKey
		}
		if (!ok || v.State == decode.Undecodable) && s.registry.Err() != nil {
			return s.registry.Err()
		}
		if !ok {
			e.Flags |= fold.BadKey
		} else if !keys.OnPattern(r.Key, identity) {
			e.Flags |= fold.OffPattern
		}
		if s.partitioner != nil && s.partitioner.Place(compacted, partitions) != r.Partition {
			e.Flags |= fold.OffPartitioner
		}
		if err := observe(r, &e); err != nil {
			return err
		}
		return s.table.Fold(e)
	}
}

func (s *side) sinks(observe observer) func(int32) replay.Sink {
	return func(int32) replay.Sink { return replay.Sink{Record: s.folder(observe)} }
}

func ignore(*replay.Record, *fold.Entry) error { return nil }
