package drill

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A copyList is every copy of a key that has several, for --differences.
type copyList struct {
	Copies []keyCopy `json:"copies,omitempty"`
	// StandsBy says what chose the copy that stands: the source, or without one the records' time.
	StandsBy string `json:"stands_by,omitempty"`
}

// A keyCopy is the last record of one spelling in one partition.
type keyCopy struct {
	finding.Example
	Time    time.Time `json:"time,omitzero"`
	Meaning string    `json:"meaning"`
	Stands  bool      `json:"stands"`
	// RemovableFrom is the earliest time at which the cleaner may remove a tombstone.
	RemovableFrom time.Time `json:"removable_from,omitzero"`
}

// listCopies describes a key's copies, in their order. Of those that the source agrees with, the newest stands.
func (r *run) listCopies(l look) copyList {
	list, stands := copyList{StandsBy: "time"}, -1
	if r.judge.Compared {
		list.StandsBy = "source"
	}
	for i, e := range l.key.Copies {
		list.Copies = append(list.Copies, r.describeCopy(l, e))
		if r.judge.Compared && !r.agreesWithSource(l, e) {
			continue
		}
		if stands < 0 || !list.Copies[i].Time.Before(list.Copies[stands].Time) {
			stands = i
		}
	}
	if stands >= 0 {
		list.Copies[stands].Stands = true
	}
	return list
}

func (r *run) describeCopy(l look, e fold.Entry) keyCopy {
	c := keyCopy{Example: finding.Example{Partition: new(e.Partition), Offset: new(e.Offset)}, Meaning: meaningOf(e)}
	if record := recordOf(l.notes, &e); record != nil && r.o.ShowData {
		c.Key, c.Value = r.showRecord(record.Key, record.Value)
	}
	times, found := timesOf(l.notes, e)
	if !found {
		return c
	}
	c.Time = time.UnixMilli(times.written).UTC()
	keep, known := topicconfig.Int(r.seen.Value(topicconfig.DeleteRetention).Value)
	if known && isTombstone(e) {
		c.RemovableFrom = time.UnixMilli(times.expiry(min(keep, longestKeep))).UTC()
	}
	return c
}

// longestKeep is a century in milliseconds. JSON has no time after the year 9999.
const longestKeep = 100 * 365 * 24 * 60 * 60 * 1000

// isTombstone reports whether the broker, too, takes a copy for a delete.
func isTombstone(e fold.Entry) bool { return e.Is(fold.Tombstone) && !e.Is(fold.Unswept) }

func (r *run) agreesWithSource(l look, e fold.Entry) bool {
	if !compare.IsLive(e) || l.key.Rows == 0 {
		return !compare.IsLive(e) && l.key.Rows == 0
	}
	if diff := r.diffWithRows(l, &e); diff != nil {
		return diff.Fields == nil
	}
	return e.Digest == l.key.Digest
}

// surplus returns a live copy that does not stand, so that nobody is pointed at the current value as the wrong one.
func (list copyList) surplus(copies []fold.Entry) *fold.Entry {
	for i := range copies {
		if compare.IsLive(copies[i]) && !list.Copies[i].Stands {
			return &copies[i]
		}
	}
	return nil
}

// lastRemoval is the time from which all of the key's tombstones can be gone.
func (list copyList) lastRemoval() time.Time {
	return slices.MaxFunc(list.Copies, func(a, b keyCopy) int { return a.RemovableFrom.Compare(b.RemovableFrom) }).RemovableFrom
}
