package report

import (
	"fmt"
	"io"

	"github.com/topicguard/topicguard/internal/check/rules"
)

// RuleList writes a line on each rule.
func RuleList(w io.Writer, all []*rules.Rule) error {
	p := newPage(w, Style{})
	for _, r := range all {
		p.line(fmt.Sprintf("%-23s %-8s ", r.ID, r.Level), r.Holds)
	}
	return p.out.Flush()
}

// Rule writes the text of a rule.
func Rule(w io.Writer, r *rules.Rule) error {
	p := newPage(w, Style{})
	p.line("", fmt.Sprintf("%s (%s)", r.ID, r.Level))
	p.paragraph()
	p.line("Holds: ", r.Holds)
	p.line("Why:   ", r.Why)
	p.line("Fix:   ", r.Fix)
	if r.Notes != "" {
		p.paragraph()
		p.line("", r.Notes)
	}
	return p.out.Flush()
}
