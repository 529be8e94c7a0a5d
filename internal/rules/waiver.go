package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/finding"
)

var waiverRules = []*Rule{{
	ID: "waiver/unused", Level: finding.Info,
	Holds: "Every waiver is in date and excuses something.",
	Why:   "A forgotten waiver will hide the next real finding.",
	Fix:   "Remove the waiver, or give it a new date.",
	Notes: "A waiver counts as unused only after a check of the whole contract that judged its rule.",
}}

// Set here because the check reads the list of rules, which a declaration may not.
func init() { waiverRules[0].lint, waiverRules[0].check = checkWaivers, checkWaivers }

// CheckWaivers refuses a waiver that names no rule.
func CheckWaivers(c *contract.Contract) error {
	for _, w := range c.Waivers {
		if err := checkName(w.Rule); err != nil {
			return fmt.Errorf("%s: %w", w.Pos, err)
		}
	}
	return nil
}

// Waive lowers the findings that a waiver in date covers. That includes
// unknowns: a rule that is waived could not have failed the run.
func Waive(c *contract.Contract, findings []finding.Finding, now time.Time) []finding.Finding {
	for i, f := range findings {
		if w, ok := WaiverFor(c, f, now); ok {
			findings[i].Level, findings[i].Waiver = finding.Waived, w.Reason
		}
	}
	return findings
}

// WaiverFor returns the waiver in date that covers a finding.
func WaiverFor(c *contract.Contract, f finding.Finding, now time.Time) (contract.Waiver, bool) {
	for _, w := range c.Waivers {
		if !w.Expired(now) && excuses(c, w, f) {
			return w, true
		}
	}
	return contract.Waiver{}, false
}

func excuses(c *contract.Contract, w contract.Waiver, f finding.Finding) bool {
	if f.Rule == ClusterID || f.Level == finding.Unknown && f.Stakes == "" {
		return false
	}
	fits := func(glob, value string, match func(glob, name string) bool) bool {
		return glob == "" || value != "" && match(glob, value)
	}
	return (&Rule{ID: f.Rule}).matches(w.Rule) && fits(w.Key, f.Key, contract.Match) && fits(w.Owner, f.Owner, contract.Match) &&
		fits(w.Topic, f.Topic, c.MatchTopic) && fits(w.Group, f.Group, c.MatchGroup)
}

func checkWaivers(j *judge) {
	findings := j.findings
	sawAll := j.snapshot != nil && !j.contract.Narrowed()
	for _, w := range j.contract.Waivers {
		unjudged := func(r *Rule) bool { return r.matches(w.Rule) && (r.check == nil || !j.selected.Has(r.ID)) }
		relevant := func(f finding.Finding) bool {
			return excuses(j.contract, w, f) || f.Level == finding.Unknown && (&Rule{ID: f.Rule}).matches(w.Rule)
		}
		if w.Expired(j.now) {
			j.add(w.Pos, finding.Finding{Cause: "expired", Message: fmt.Sprintf("the waiver of %s at %s ended on %s", w.Rule, w.Pos, w.Until.Format(time.DateOnly))})
		} else if sawAll && !slices.ContainsFunc(All(), unjudged) && !slices.ContainsFunc(findings, relevant) {
			j.add(w.Pos, finding.Finding{Cause: "unused", Message: fmt.Sprintf("the waiver of %s at %s excuses nothing", w.Rule, w.Pos)})
		}
	}
}
