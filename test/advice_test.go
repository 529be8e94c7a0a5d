package test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// An advice is the test of one Fix. Follow breaks a world, does what the Fix says, and sees
// the finding go and nothing lost. Where that cannot be done in a test, Untested says why.
type advice struct {
	Follow func(*world)
	Run    func(*testing.T, func(*world)) // everywhere or onReal; unset: kfake alone
	// OnThreeNodes stands in for Follow where brokers must stop, or replicas move.
	OnThreeNodes func(*rig)
	// SameAs is the key of another entry, whose test follows this Fix too.
	SameAs   string
	Untested string
}

// An adviceTable is keyed by "RULE CAUSE", and by "RULE" for a rule that has no causes or also reports without one.
type adviceTable map[string]advice

var allAdvice = adviceTable{}

// addAdvice registers an area's table: var _ = addAdvice(adviceTable{...}).
func addAdvice(table adviceTable) bool {
	maps.Copy(allAdvice, table)
	return true
}

func adviceKey(rule, cause string) string { return strings.TrimSpace(rule + " " + cause) }

func TestEveryRuleAndCauseHasItsAdviceTested(t *testing.T) {
	sideBySide(t)
	known := map[string]bool{}
	for _, r := range rules.All() {
		keys := []string{r.ID}
		if len(r.Causes) > 0 {
			known[r.ID], keys = true, nil
		}
		for _, c := range r.Causes {
			keys = append(keys, adviceKey(r.ID, c.ID))
		}
		for _, key := range keys {
			known[key] = true
			a := allAdvice[key]
			if a.SameAs != "" {
				a = allAdvice[a.SameAs]
			}
			if (a.Follow == nil && a.OnThreeNodes == nil) == (a.Untested == "") {
				t.Errorf("%s needs a test that follows its advice, or else the reason for having none", key)
			}
		}
	}
	for key := range allAdvice {
		if !known[key] {
			t.Errorf("%s is neither a rule nor a rule's cause", key)
		}
	}
}

func TestFollowingTheAdviceCuresTheFinding(t *testing.T) {
	sideBySide(t)
	onCluster := threeNodes(t)
	for _, key := range slices.Sorted(maps.Keys(allAdvice)) {
		a := allAdvice[key]
		if a.Untested != "" || a.SameAs != "" {
			continue
		}
		t.Run(strings.ReplaceAll(key, "/", "_"), func(t *testing.T) {
			sideBySide(t)
			switch {
			case a.OnThreeNodes != nil:
				onCluster(t, a.OnThreeNodes)
			case a.Run != nil:
				a.Run(t, a.Follow)
			default:
				a.Follow(fakeWorld(t))
			}
		})
	}
}

// checkAdvice sees every report of every scenario, so that a cause cannot bypass the tables.
func (r result) checkAdvice() {
	r.w.Helper()
	for _, f := range r.Findings {
		if strings.Contains(strings.ToLower(f.Fix), "remove the cause") {
			r.w.Errorf("%s does not say what to do: %s", f.Rule, f.Fix)
		}
		// The cause of an unknown is a sentence. A waived finding may have been one.
		if f.Level == finding.Unknown || strings.Contains(f.Cause, " ") {
			continue
		}
		// These are a drill's findings, whose advice is tested under their own rule.
		if strings.HasPrefix(f.Message, "against the target's source") {
			continue
		}
		if rules.IsPolicy(f.Rule) {
			f.Rule = "policy/NAME"
		}
		if _, ok := allAdvice[adviceKey(f.Rule, f.Cause)]; !ok {
			r.w.Errorf("%s was reported with the cause %q, which has no entry in the advice tables", f.Rule, f.Cause)
		}
	}
}

// advises returns the finding with that brief and cause, and asserts that its Fix has the words that the test goes on to follow.
func (r result) advises(brief, cause string, words ...string) finding.Finding {
	r.w.Helper()
	for _, f := range r.Findings {
		if r.brief(f) != brief || f.Level != finding.Unknown && f.Cause != cause {
			continue
		}
		for _, text := range words {
			if !strings.Contains(f.Fix, r.w.name(text)) {
				r.w.Fatalf("the Fix of %s lacks %q: %s", brief, text, f.Fix)
			}
		}
		return f
	}
	r.w.Fatalf("no finding %q with the cause %q in %s", brief, cause, r)
	return finding.Finding{}
}

// silentOn asserts that a rule reports nothing, at any level.
func (r result) silentOn(rule string) result {
	r.w.Helper()
	if slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Rule == rule }) {
		r.w.Fatalf("%s is reported: %s", rule, r)
	}
	return r
}
