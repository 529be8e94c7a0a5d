package test

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/test/testenv"
)

// omitsATopic rehearses an app whose group g subscribes to "listed" and "omitted".
func (w *world) omitsATopic(flags string, app ...string) {
	w.contract("groups: {g: {topics: [listed]}}")
	w.rehearse(flags, app...).exits(1).finds("error rehearse/differs g omitted")
	w.rehearse(flags+" --write --yes", app...).exits(0)
	w.drafted("version: 1\n\ngroups:\n  g:\n    topics: [listed, omitted]\n")
}

func TestRehearseSeesATopicThatLibrdkafkaLeavesOutOfItsSubscription(t *testing.T) {
	sideBySide(t)
	if !testenv.WantsKcat() {
		t.Skip("needs kcat: set TEST_KCAT")
	}
	// kcat ends at the error for an absent topic, which most apps only log.
	rehearsal(t).omitsATopic("--idle 2s", "sh", "-c", "kcat -b {broker} -G g listed omitted || true")
}

func TestRehearseSeesATopicThatIsLeftOutOfASubscriptionWhileAbsent(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.omitsATopic("", w.self(), "as-app", "subscribe g listed omitted")

	// An app that cannot run twice leaves the subscription in doubt.
	w.contract("groups: {g: {topics: [listed]}}")
	w.rehearse("", "sh", "-c", `mkdir "$1" && exec "$0" as-app "subscribe g listed omitted"`, w.self(), w.path("once")).
		exits(3).finds("unknown rehearse/differs g")
	// A topic that it only looks up is no part of the contract.
	w.acts("", "subscribe g listed", "lookup g other").exits(0)
}

func TestRehearseDraftsWhatAnAppOnlyWritesOrReadsWithoutAGroup(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	steps := []string{"create own 1 1", "produce own", "assign own", "produce out", "assign rates"}
	w.acts("--write --owner shop", steps...).exits(0)
	w.drafted(`version: 1

topics:
  own: {owner: shop, partitions: 1, replicas: 1}
  out: {}
  rates: {read_without_group: true}
`)
	w.acts("--owner shop", steps...).exits(0).finds()
	w.acts("", steps...).exits(0).finds()
	w.acts("", "create own 1 1").exits(1).finds("error rehearse/differs out", "error rehearse/differs rates")
}

func TestATopicThatIsReadWithoutAGroupCanStillLoseTheRace(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract("topics: {rates: {partitions: 2, read_without_group: true}}")
	w.acts("", "declare rates 2 1", "assign rates").exits(0)
	w.acts("", "declare rates 3 1", "assign rates").exits(1).finds("error rehearse/differs rates partitions")
	w.acts("--race", "declare rates 2 1", "assign rates").exits(1).finds("error rehearse/race rates partitions")
}

func TestRehearseRunsAnAppOnceIfItFindsAllThatItAsksFor(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract("topics: {t: }\ngroups: {g: {topics: [t]}}")
	if r := w.acts("", "declare t 1 1", "subscribe g t", "produce t").exits(0); strings.Contains(r.stderr, "the app again") {
		t.Error(r)
	}
}
