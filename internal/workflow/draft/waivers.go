package draft

import (
	"slices"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// Waive lowers each finding that fails a run, and returns its waiver, as narrow as a waiver
// can be. It leaves, and returns, the failing findings for which none would be narrow enough.
func Waive(c *contract.Contract, findings []finding.Finding, failOn finding.Level, now, until time.Time) (waivers []contract.Waiver, refused []finding.Finding) {
	var failing []*finding.Finding
	drafted := &contract.Contract{}
	for i, f := range findings {
		if f.Fails(failOn) {
			failing, drafted.Waivers = append(failing, &findings[i]), append(drafted.Waivers, waiverOf(f, now, until))
		}
	}
	index, hidesUnknown := rules.IndexWaivers(drafted), map[int]bool{}
	for _, f := range findings {
		if f.Level == finding.Unknown {
			for _, i := range index.Covering(f) {
				hidesUnknown[i] = true
			}
		}
	}
	for i, w := range drafted.Waivers {
		// With no subject, it would turn the rule off for every topic and group.
		if f := failing[i]; !rules.Waivable(c, f.Rule) || strings.TrimSpace(w.Topic+w.Group+w.Key) == "" || hidesUnknown[i] {
			refused = append(refused, *f)
		} else {
			waivers = append(waivers, w)
			f.Level, f.Waiver = finding.Waived, w.Reason
		}
	}
	return waivers, refused
}

func waiverOf(f finding.Finding, now, until time.Time) contract.Waiver {
	w := contract.Waiver{
		Rule: f.Rule, Topic: exact(f.Topic), Group: exact(f.Group), Key: exact(f.Key), Until: until,
		Partitions: slices.Sorted(slices.Values(f.Partitions)),
		Reason:     "found on " + now.UTC().Format(time.DateOnly) + ": " + f.Message,
	}
	// A lag is another number at each check.
	if f.Want+f.Got != "" && f.Rule != rules.GroupLag {
		w.Got = &f.Got
		if f.Want != "" || f.Rule == rules.ConfigDrift {
			w.Want = &f.Want
		}
	}
	return w
}

// exact returns the narrowest glob for a name. A group's id may hold a star, and globs have no escape.
func exact(name string) string { return strings.ReplaceAll(name, "*", "?") }
