package drill

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// maxStory bounds the records that --key tells of. The latest are kept.
const maxStory = 1000

var meanings = map[fold.Flags]string{
	0: "value", fold.Tombstone: "tombstone", fold.SoftDeleted: "soft delete", fold.FalseTombstone: "false tombstone", fold.BadValue: "undecodable",
	fold.Tombstone | fold.Unswept: "delete event",
}

func meaningOf(e fold.Entry) string {
	return meanings[e.Flags&(fold.Tombstone|fold.Unswept|fold.SoftDeleted|fold.FalseTombstone|fold.BadValue)]
}

// remark notes a record without a key, or one of the key that --key names. Partitions call it side by side.
func (r *run) remark(record *replay.Record, e *fold.Entry) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := finding.Example{Partition: new(record.Partition), Offset: new(record.Offset)}
	switch {
	case e != nil:
		at.Key, at.Value = r.showRecord(record.Key, record.Value)
		r.figures.Story = append(r.figures.Story, outcome.Event{Side: "topic", Time: time.UnixMilli(record.Timestamp).UTC(), Meaning: meaningOf(*e), Example: at})
		r.figures.Story = r.figures.Story[max(0, len(r.figures.Story)-maxStory):]
	case r.side.only == nil && r.values.Operation(record.Value) == "t":
		return r.found(compare.Problem{Cause: compare.Truncate}, at)
	case r.side.only == nil:
		return r.found(compare.Problem{Cause: compare.NullKey}, at)
	}
	return nil
}

func (r *run) tellRow(n fold.Note) {
	e := outcome.Event{Side: "source", Meaning: "value", Example: finding.Example{Row: n.Row}}
	if n.Partition >= 0 {
		e.Partition, e.Offset = new(n.Partition), new(n.Offset)
	} else {
		e.Key, e.Value = r.showIdentity(n.Key), new(r.truth.show(n.Value))
	}
	r.figures.Story = append(r.figures.Story, e)
}

// sortStory puts the records by partition and offset, which is all the order that they have, and the rows after them.
func (r *run) sortStory() {
	slices.SortStableFunc(r.figures.Story, func(a, b outcome.Event) int {
		if a.Side != "topic" || b.Side != "topic" {
			return 0
		}
		return int(*a.Partition - *b.Partition)
	})
}

// onlyKey picks the key that a user typed, in any spelling.
func (r *run) onlyKey(typed string) func(identity []byte) bool {
	identity := []byte(typed)
	if r.topic.State.Key.Format.Structured() {
		if decoded, ok := r.keys.Record(identity); ok && r.topic.State.Key.Format == contract.JSON {
			identity = decoded
		} else if decoded, ok := r.keys.OfJSON(identity); ok {
			identity = decoded
		} else if quoted, _ := decode.ToJSON(contract.String, identity); r.topic.State.Key.Format.NeedsRegistry() {
			identity, _ = r.keys.OfJSON(quoted)
		}
	}
	want := decode.Loose(identity)
	return func(identity []byte) bool {
		if r.topic.State.Key.Format.Structured() && decode.Loose(decode.OnlyField(identity)) == want {
			return true
		}
		return decode.Loose(identity) == want || r.topic.State.Key.Format == contract.Bytes && *r.showIdentity(identity) == typed
	}
}
