package rules

import (
	"fmt"
	"strings"
)

// Page returns the manual's page of rules, as Markdown.
func Page() string {
	var b strings.Builder
	b.WriteString("<!-- Generated from internal/check/rules. To update: go test ./internal/check/rules -update -->\n\n# Rules\n\n" +
		"`topicguard explain RULE` prints one of these. A rule that could not be judged gives a finding at level `unknown`.\n" +
		"`lint` judges the marked rules on declared values, and `check` judges them on effective values.\n\n" +
		"| Rule | Level | `lint` | Holds when |\n|---|---|---|---|\n")
	for _, r := range All() {
		mark := ""
		if r.In(Linting) {
			mark = "yes"
		}
		fmt.Fprintf(&b, "| [`%s`](#%s) | %s | %s | %s |\n", r.ID, strings.ReplaceAll(r.ID, "/", ""), r.Level, mark, r.Holds)
	}
	for _, r := range All() {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n**Fix:** %s\n", r.ID, strings.TrimSpace(r.Why+" "+r.Notes), r.Fix)
		if len(r.Causes) > 0 {
			b.WriteString("\n| Cause | Fix, where it is another |\n|---|---|\n")
		}
		for _, c := range r.Causes {
			fmt.Fprintf(&b, "| `%s` | %s |\n", c.ID, c.Fix)
		}
	}
	return b.String()
}
