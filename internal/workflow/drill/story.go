package drill

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/state/compare"
)

// maxStory bounds the records, and the rows, that --key tells of. The latest are kept.
const maxStory = 1000

// A story is the records and rows of the key that --key names.
type story struct {
	display
	records, rows []outcome.Event
}

func appendEvent(events []outcome.Event, e outcome.Event) []outcome.Event {
	return append(events[max(0, len(events)+1-maxStory):], e)
}

func (s *story) addRecord(c compare.Copy) {
	e := outcome.Event{Side: "topic", Time: time.UnixMilli(c.Written).UTC(), Meaning: meaningOf(c.Entry), Example: s.record(c)}
	s.records = appendEvent(s.records, e)
}

func (s *story) addRow(row compare.Row) {
	e := outcome.Event{Side: "source", Meaning: "value", Example: finding.Example{Row: row.Number}}
	if row.InTopic {
		e.Partition, e.Offset = new(row.Partition), new(row.Offset)
	} else {
		e.Key, e.Value = new(s.identity(row.Identity)), new(s.Show(row))
	}
	s.rows = appendEvent(s.rows, e)
}

// events has the records by partition and offset, which is all the order that they have, and the rows after them.
func (s *story) events() []outcome.Event {
	if s == nil {
		return nil
	}
	slices.SortStableFunc(s.records, func(a, b outcome.Event) int { return int(*a.Partition - *b.Partition) })
	return append(append([]outcome.Event{}, s.records...), s.rows...)
}
