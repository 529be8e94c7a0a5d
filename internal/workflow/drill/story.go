package drill

import (
	"cmp"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
)

// maxStory bounds the records, and the rows, that --key tells of. The latest are kept.
const maxStory = 1000

// A story is the records and rows of the key that --key names.
type story struct {
	display
	partitions          map[int32][]outcome.Event
	rows                []outcome.Event
	allRecords, allRows int64
}

func appendEvent(events []outcome.Event, e outcome.Event) []outcome.Event {
	return append(events[max(0, len(events)+1-maxStory):], e)
}

func (s *story) addRecord(c compare.Copy) {
	if s.partitions == nil {
		s.partitions = map[int32][]outcome.Event{}
	}
	e := outcome.Event{Side: "topic", Time: time.UnixMilli(c.Written).UTC(), Meaning: meaningOf(c.Entry), Example: s.record(c)}
	s.partitions[c.Partition] = appendEvent(s.partitions[c.Partition], e)
	s.allRecords++
}

func (s *story) addRow(row compare.Row) {
	e := outcome.Event{Side: "source", Meaning: "value", Example: finding.Example{Row: row.Number}}
	if row.InTopic {
		e.Partition, e.Offset = new(row.Partition), new(row.Offset)
	} else {
		e.Key, e.Value = new(s.identity(row.Identity)), new(s.Show(row))
	}
	s.rows = appendEvent(s.rows, e)
	s.allRows++
}

// events has the records with the newest last, and the rows after them.
func (s *story) events() []outcome.Event {
	if s == nil {
		return nil
	}
	records := s.newestRecords()
	for i := 1; i < len(records); i++ {
		records[i].Changes = changesBetween(records[i-1], records[i])
	}
	return append(countEarlier(records, s.allRecords), countEarlier(s.rows, s.allRows)...)
}

// newestRecords keeps each partition in the order of its offsets. Between partitions only the timestamps give an order.
func (s *story) newestRecords() []outcome.Event {
	var left [][]outcome.Event
	for _, events := range s.partitions {
		left = append(left, events)
	}
	records := []outcome.Event{}
	for len(left) > 0 && len(records) < maxStory {
		slices.SortFunc(left, func(a, b []outcome.Event) int {
			x, y := a[len(a)-1], b[len(b)-1]
			return cmp.Or(y.Time.Compare(x.Time), cmp.Compare(*y.Partition, *x.Partition))
		})
		last := len(left[0]) - 1
		records = append(records, left[0][last])
		left[0] = left[0][:last]
		if last == 0 {
			left = left[1:]
		}
	}
	slices.Reverse(records)
	return records
}

func countEarlier(kept []outcome.Event, all int64) []outcome.Event {
	if len(kept) > 0 {
		kept[0].Earlier = all - int64(len(kept))
	}
	return kept
}

// changesBetween is nil unless both records have one key and an object as their value.
func changesBetween(before, after outcome.Event) []outcome.Change {
	if before.Value == nil || after.Value == nil || *before.Key != *after.Key {
		return nil
	}
	found, ok := decode.Changes([]byte(*before.Value), []byte(*after.Value))
	if !ok {
		return nil
	}
	changes := []outcome.Change{}
	for _, c := range found {
		changes = append(changes, outcome.Change{Field: c.Field, From: string(c.From), To: string(c.To)})
	}
	return changes
}
