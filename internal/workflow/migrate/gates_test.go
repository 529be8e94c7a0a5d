package migrate

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

func TestTheLastVerifyThatCouldJudgeDecides(t *testing.T) {
	pass := verified{Verdict: finding.Pass, Agreed: true}
	for last, want := range map[finding.Verdict]bool{finding.Fail: false, finding.Undecided: true} {
		if l := (ledger{Verifies: []verified{pass, {Verdict: last}}}); l.agreed() != want {
			t.Errorf("a pass and then a %s: %v", last, !want)
		}
	}
}

func TestARecordOnAPartitionAddedSinceIsAfterTheCutover(t *testing.T) {
	c := &cutover{Old: []int64{5}}
	if c.after(position{0, 4}) || !c.after(position{0, 5}) || !c.after(position{1, 0}) {
		t.Error("a record is on the wrong side")
	}
}

func TestSidesThatProveNothingDoNotAgree(t *testing.T) {
	for counts, want := range map[outcome.Counts]bool{{NewKeys: 1}: true, {}: false, {NewKeys: 1, InFlight: 1}: false} {
		fs := &findings{m: &sides{Migration: &contract.Migration{}}}
		fs.addWhole(&survey{counts: counts})
		if fs.agreed() != want {
			t.Errorf("%+v: %+v", counts, fs.list)
		}
	}
}

func TestALaterVersionsRecordAsksForAnUpgrade(t *testing.T) {
	if _, err := storeWith(t, []byte(`{"topicguard_migration":2,"salt":"AAAAAAAAAAAAAAAAAAAAAA=="}`)).read(); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Error(err)
	}
}
