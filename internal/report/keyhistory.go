package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

// What the text shows of one key: events of each side, changes of each event, and characters of a value.
const maxEvents, maxChanges, maxShown = 20, 10, 300

// keyHistory tells the topic's records, and then the other side's rows.
func (p *page) keyHistory(events []outcome.Event) {
	records := slices.IndexFunc(events, func(e outcome.Event) bool { return e.Side != "topic" })
	if records < 0 {
		records = len(events)
	}
	p.events(events[:records], "record")
	p.events(events[records:], "row")
}

func (p *page) events(all []outcome.Event, noun string) {
	if len(all) == 0 {
		return
	}
	label := fmt.Sprintf("  %-7s ", all[0].Side)
	shown := all[max(0, len(all)-maxEvents):]
	if hidden := all[0].Earlier + int64(len(all)-len(shown)); hidden > 0 {
		p.line(label, fmt.Sprintf("%s not shown; --format json has the last %s", phrase.Count(hidden, "earlier "+noun), phrase.Number(len(all))))
	}
	for i, e := range shown {
		text := e.Meaning
		if !e.Time.IsZero() {
			text = e.Time.Format("2006-01-02T15:04:05.000Z") + " " + text
		}
		if i == 0 || e.Changes == nil {
			p.line(label, text+" at "+example(e.Example))
			continue
		}
		p.line(label, text+" at "+example(finding.Example{Partition: e.Partition, Offset: e.Offset}))
		p.changes(e.Changes)
	}
}

func (p *page) changes(changes []outcome.Change) {
	const indent = "            "
	if len(changes) == 0 {
		p.line(indent, "no field changed")
	}
	for _, c := range changes[:min(len(changes), maxChanges)] {
		from, to := fromFirstDifference(c.From, c.To)
		p.line(indent, fmt.Sprintf("%s: %s -> %s", shortened(c.Field), cmp.Or(shortened(from), "absent"), cmp.Or(shortened(to), "absent")))
	}
	if more := len(changes) - maxChanges; more > 0 {
		p.line(indent, "and "+phrase.Count(more, "more field"))
	}
}

// fromFirstDifference drops a long start that two values share, or the cut could hide all that differs.
func fromFirstDifference(a, b string) (string, string) {
	const context = 20
	x, y, same := []rune(a), []rune(b), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	if same < maxShown-context {
		return a, b
	}
	skipped := fmt.Sprintf("(%s) ...", phrase.Count(same-context, "character"))
	return skipped + string(x[same-context:]), skipped + string(y[same-context:])
}

func shortened(text string) string {
	letters := []rune(text)
	if len(letters) <= maxShown {
		return text
	}
	return fmt.Sprintf("%s... (%s)", string(letters[:maxShown]), phrase.Count(len(letters)-maxShown, "more character"))
}
