package report

import (
	"fmt"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A Span is one entry of a timeline: a stretch during which something was wrong, or a moment.
type Span struct {
	Start time.Time `json:"start"`
	// After is the seconds from the start of the run.
	After   float64 `json:"after"`
	Seconds float64 `json:"seconds"`
	// Ongoing is whether it still lasted at the last check.
	Ongoing bool          `json:"ongoing"`
	Level   finding.Level `json:"level"`
	Rule    string        `json:"rule,omitempty"`
	Topic   string        `json:"topic,omitempty"`
	Group   string        `json:"group,omitempty"`
	Message string        `json:"message"`
}

// A Lag is the records that wait for a group. It is nil where that could not be read.
type Lag struct {
	Group string `json:"group"`
	Lag   *int64 `json:"lag"`
}

// What words a span without its times.
func (s Span) What() string {
	text := s.Message
	if subject := (finding.Finding{Topic: s.Topic, Group: s.Group}).Subject(); subject != "" {
		text = subject + ": " + text
	}
	if s.Rule != "" {
		text = s.Rule + ": " + text
	}
	return text
}

func (p *page) timeline(spans []Span, lags []Lag) {
	if len(spans) > 0 {
		p.paragraph()
		p.line("", "Timeline")
	}
	for i, s := range spans {
		if i == p.limit(40) {
			p.line("  ", "and "+phrase.Number(len(spans)-i)+" more; --verbose shows all")
			break
		}
		text := s.What()
		if s.Ongoing {
			text += " [to the end]"
		} else if s.Seconds > 0 {
			text += " [for " + seconds(s.Seconds) + "]"
		}
		p.line(fmt.Sprintf("  %s +%-6s %-8s", s.Start.Format(time.TimeOnly), seconds(s.After), s.Level), text)
	}
	var parts []string
	for _, l := range lags {
		if l.Lag == nil {
			parts = append(parts, l.Group+" unknown")
		} else {
			parts = append(parts, l.Group+" "+phrase.Number(*l.Lag))
		}
	}
	if parts != nil {
		p.paragraph()
		p.line("Lag at the end: ", phrase.List(parts, p.limit(20)))
	}
}
