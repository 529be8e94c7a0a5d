package test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// advisedCommand returns the arguments of the first command in a Fix that starts with the given words.
func (w *world) advisedCommand(fix, start string) string {
	w.Helper()
	match := regexp.MustCompile("`" + start + "([^`]*)`").FindStringSubmatch(fix)
	if match == nil {
		w.Fatalf("no command %q in %q", start, fix)
	}
	return match[1]
}

// applyAsAdvised runs the apply that a finding's Fix gives, and answers its question.
func (w *world) applyAsAdvised(f finding.Finding) result {
	w.Helper()
	return w.run("apply --yes" + w.advisedCommand(f.Fix, "topicguard apply"))
}

func (w *world) countRecords(topic string) (n int) {
	w.eachRecord(topic, func(*kgo.Record) { n++ })
	return n
}

func TestALowerCompactionLagIsHeld(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1, "cleanup.policy=compact", "min.compaction.lag.ms=604800000", "segment.ms=100", "min.cleanable.dirty.ratio=0.01")
		w.fill("@t", 1000, time.Minute)
		w.fill("@t", 1, 0)
		w.contract(`topics: {"@t": {config: {min.compaction.lag.ms: 0}}}`)
		r := w.run("apply --yes").exits(1).takes("held set @t min.compaction.lag.ms")
		if n := w.countRecords("@t"); n != 1001 {
			w.Fatalf("%d records are left", n)
		}
		w.applyAsAdvised(r.advises("error config/drift @t min.compaction.lag.ms", "held", "--allow data-loss")).exits(0)
		if w.real != nil { // kfake's cleaner knows no lag
			w.eventually("the risk has come true", func() bool { return w.countRecords("@t") == 2 })
		}
	})
}

func TestEveryKeyThatKafkaReportsIsKnown(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		for key := range w.defaults() {
			if !topicconfig.IsKnown(key) {
				w.Errorf("%s is not in topicconfig, so plan has not classed it", key)
			}
		}
	})
}

func TestAChangeThatLosesNothingStillSaysWhatItDoes(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1, "cleanup.policy=compact")
	w.fill("@t", 1, 0)
	w.contract(`topics: {"@t": {config: {max.compaction.lag.ms: 1d, max.message.bytes: 1KiB, vendor.retention: 1}}}`)
	w.run("apply --yes --format text").exits(0).
		says("earlier records sooner", "refuse writes beyond the new max.message.bytes", "vendor.retention is not a key of Apache Kafka")
}

func TestAHigherMinimumWaitsForTheReplicas(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		for _, c := range [][2]string{{"replicas: 3, ", "adds the replicas"}, {"", "at least 2 replicas"}} {
			w.contract(`topics: {"@t": {` + c[0] + `config: {min.insync.replicas: 2, segment.ms: 1d}}}`)
			r := w.run("apply --yes --allow data-loss,key-remap").exits(1)
			r.advises("error config/drift @t min.insync.replicas", "held", c[1])
			if got := w.overrides("@t"); !maps.Equal(got, map[string]string{"segment.ms": "86400000"}) {
				w.Fatal(got)
			}
		}
		w.fill("@t", 1, 0) // with acks=all
		w.run("plan --format text").exits(1).says("min.insync.replicas waits for the replicas")
		r := w.run("check").exits(1)
		f := r.advises("error config/drift @t min.insync.replicas", "", "--allow move-replicas", "or a lower min.insync.replicas")
		if w.fake != nil {
			w.fake.SetReplicas(w.name("@t"), 2)
		} else {
			w.contract(`topics: {"@t": {config: {min.insync.replicas: 1, segment.ms: 1d}}}`) // there is one broker
		}
		w.applyAsAdvised(f).exits(0)
		w.run("check").exits(0)
	})
}

func TestANewTopicWithFewerReplicasThanItsMinimumIsNoPass(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.contract(`topics: {"@t": {config: {min.insync.replicas: 2}}}`) // the broker's default is one replica
		w.run("apply --yes").exits(1).finds("error topic/min-isr @t min.insync.replicas")
	})
}

func TestGrowthIsHeldWhereOrderMattersAndNotedElsewhere(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		for _, topic := range []string{"@ledger", "@clicks", "@empty"} {
			w.create(topic, 3)
		}
		w.fill("@ledger", 1, 0)
		w.fill("@clicks", 1, 0)
		w.contract(`profiles: {strict: {ordered: true, partitions: 9}}
topics: {"@ledger": {profile: strict}, "@empty": {profile: strict}, "@clicks": {partitions: 9}}`)
		r := w.run("apply --yes").exits(1).takes("held grow @ledger", "done grow @clicks", "done grow @empty")
		for _, step := range r.Steps {
			if noted := strings.Contains(step.Note, "ordered: true"); noted != (step.Topic == w.name("@clicks")) {
				w.Errorf("%s has the note %q", step.Topic, step.Note)
			}
		}
		w.applyAsAdvised(r.advises("error topic/partitions @ledger", "held", "--allow key-remap")).exits(0).takes("done grow @ledger")
	})
}

func TestTheAdviceForAHeldStepReleasesNoOtherTopic(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	for _, topic := range []string{"@a", "@b"} {
		w.create(topic, 1)
		w.fill(topic, 1, 48*time.Hour)
	}
	w.contract(`topics: {"@a": {}, "@b": {}}
environments: {prod: {topics: {"@a": {config: {retention.ms: 1d}}, "@b": {config: {retention.ms: 1d}}}}}`)
	r := w.run("apply --yes --env prod").exits(1)
	w.applyAsAdvised(r.finding("error config/drift @a retention.ms")).exits(0).takes("done set @a retention.ms")
	if len(w.overrides("@b")) > 0 {
		t.Error("the other topic was changed")
	}
}

func TestCheckGivesTheWholeCommandWhereApplyMayHoldTheStep(t *testing.T) {
	sideBySide(t)
	for name, c := range map[string]struct{ live, declared, brief, command string }{
		"a policy":      {"segment.ms=9", "config: {cleanup.policy: compact}", "error config/drift @t cleanup.policy", " --allow data-loss --topic @t"},
		"its neighbour": {"segment.ms=9", "config: {cleanup.policy: compact, segment.ms: 1d}", "error config/drift @t segment.ms", " --allow data-loss --topic @t"},
		"all keys":      {"segment.ms=9", "config: {retention.ms: 1h}", "error config/never-applied @t", " --allow data-loss --topic @t"},
		"a growth":      {"cleanup.policy=compact", "partitions: 2", "error topic/partitions @t", " --allow key-remap --topic @t"},
		"no risk":       {"segment.ms=9", "config: {segment.ms: 1d}", "error config/drift @t segment.ms", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := fakeWorld(t)
			w.create("@t", 1, c.live)
			w.fill("@t", 1, 2*time.Hour)
			w.contract(fmt.Sprintf(`topics: {"@t": {%s}}`, c.declared))
			f := w.run("check").exits(1).finding(c.brief)
			if got := w.advisedCommand(f.Fix, "topicguard apply"); got != w.name(c.command) {
				t.Fatal(f.Fix)
			}
			w.applyAsAdvised(f).exits(0)
			w.run("check").exits(0)
		})
	}
}

// olderContract is order's copy, from before payment raised its limit.
const olderContract = `topics:
  "@placed": {owner: order}
  "@paid": {owner: payment, config: {max.message.bytes: 1MiB}}
groups: {"@orders": {owner: order, topics: ["@paid"]}}`

func TestAnOwnerCanChangeOnlyItsOwnTopics(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.contract(olderContract)
	w.run("apply --yes --owned-only").exits(2).says("needs --owner")
	w.run("apply --yes --owner order --owned-only").exits(1).takes("done create @placed").
		advises("error topic/missing @paid", "", "Ask payment")

	done := make(chan result)
	go func() { done <- w.run("apply --yes --owner order --owned-only --wait 1m") }()
	time.Sleep(200 * time.Millisecond)
	w.create("@paid", 1, "max.message.bytes=3000000")
	(<-done).exits(0).takes().finding("warning config/drift @paid max.message.bytes")

	w.run("plan --owner order --format text").exits(0).says("on a topic that belongs to payment")
	if w.overrides("@paid")["max.message.bytes"] != "3000000" {
		t.Error("payment's topic was changed")
	}
}

// kfake stands in for the app here: its topics, and a member that is named as Streams names its own.
func TestGrowthIsHeldOnlyForAStreamsAppThatReadsTheTopic(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	topics := ""
	for _, topic := range []string{"@live", "@stopped", "@stateless", "@plain", "@prefix", "@gone"} {
		w.create(topic, 2)
		topics += fmt.Sprintf("\n  %q: {partitions: 6}", topic)
	}
	for _, internal := range []string{"@a-s-changelog", "@b-eu-s-repartition", "@d-audit-changelog"} {
		w.create(internal, 2)
	}
	thread := kgo.ClientID("app-StreamThread-1-consumer")
	w.join("@a", "@live", thread)
	w.commit("@b-eu", "@stopped", 0)
	w.commit("@b", "@prefix", 0)
	w.join("@c", "@stateless", thread)
	w.join("@d", "@plain")
	w.contract("topics:" + topics + "\n" + `  "@a-s-changelog": {partitions: 6}`)
	w.run("apply --yes --allow data-loss,key-remap").exits(1).takes(
		"held grow @live", "held grow @stopped", "held grow @a-s-changelog",
		"done grow @stateless", "done grow @plain", "done grow @prefix", "done grow @gone",
	).says("no group shows what the Kafka Streams app behind @d-audit-changelog reads")
	w.run("check").advises("error topic/partitions @live", "", "--allow streams-reset")
}

func TestAGrowthWithTwoRisksNeedsBoth(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1, "cleanup.policy=compact")
	w.create("@app-s-changelog", 1)
	w.fill("@t", 1, 0)
	w.commit("@app", "@t", 1)
	w.contract(`topics: {"@t": {partitions: 2}}`)
	w.run("apply --yes --allow streams-reset").exits(1).takes("held grow @t")
	r := w.run("apply --yes --allow key-remap").exits(1).takes("held grow @t")
	w.applyAsAdvised(r.advises("error topic/partitions @t", "held", "--allow key-remap,streams-reset")).exits(0)
}
