//go:build unix

package test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestGuardSeesRecordsLostUnread(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		w.fill("@t", 50, time.Second)
		w.commit("@g", "@t", 0)
		w.contract(`groups: {"@g": {topics: ["@t"], expect: offsets}}`)
		w.guarded("", func() { w.expire("@t") }).exits(1).finds("error group/out-of-range @g @t [0]")
	})
}

func TestDeployDoesNotStartAConsumerThatWouldHideALoss(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.fill("@t", 50, time.Second)
	w.commit("@g", "@t", 0)
	w.expire("@t")
	w.contract(anyTopic + "\n" + committingGroup)
	w.wrap(words("deploy --yes"), "touch started").exits(1).finds("error group/out-of-range @g @t [0]")
	if w.has("started") {
		t.Fatal("the command was started")
	}
	w.contract(anyTopic + "\n" + `groups: {"@g": {topics: ["@t"], expect: optional}}`)
	w.wrap(words("deploy --yes"), "true").exits(0).finding("warning group/out-of-range @g @t [0]")
}

func TestRecordsThatWaitWhenTheCommandEndsGetTheRestOfTheGrace(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		w.contract(`groups: {"@g": {topics: ["@t"]}}`)
		// To the broker, a member that was killed is one that has not yet timed out.
		w.joinRaw(w.client(), "@g", "consumer", "@t", []int32{0})
		w.guarded("--grace 2s", func() { w.fill("@t", 500, 0) }).exits(1).finds("error group/stalled @g @t [0]")

		w.contract(`groups: {"@late": {topics: ["@t"]}}`)
		member := w.join("@late", "@t")
		committed := make(chan error, 1)
		w.guarded("--grace 1m", func() {
			w.fill("@t", 1, 0)
			time.AfterFunc(time.Second, func() { committed <- member.CommitRecords(w.Context(), &kgo.Record{Topic: w.name("@t"), Offset: 500}) })
		}).exits(0).says("Lag at the end: @late 0")
		w.must(<-committed)
	})
}

func TestOldRecordsAreNoStall(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		w.fill("@t", 10, 0)
		w.commit("@seldom", "@t", 4)
		w.join("@seldom", "@t")
		w.join("@latest", "@t", kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
		w.contract(`groups: {"@latest": {topics: ["@t"]}, "@seldom": {topics: ["@t"]}}`)
		r := w.guarded("--grace 300ms", func() { time.Sleep(1500 * time.Millisecond) }).exits(0)
		r.advises("warning group/stalled @seldom @t [0]", "old-records")
		w.guarded("--grace 300ms", func() { w.fill("@t", 1, 0) }).exits(1).finds("error group/stalled @latest @t [0]", "error group/stalled @seldom @t [0]")
	})
}

func TestWatchSeesAGroupThatStopsCommitting(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.commit("@g", "@t", 0)
	w.contract(`groups: {"@g": {topics: ["@t"], expect: offsets}}`)
	x := w.watch("--grace 300ms")
	defer x.stop()
	x.shows("/metrics", passing)
	w.fill("@t", 5, 0)
	x.shows("/metrics", `level="error",owner="",rule="group/stalled"`)
	w.commit("@g", "@t", 5)
	x.shows("/metrics", passing)
}

func TestWatchKeepsShowingATopicThatWasCreatedAgain(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.create("@another", 1)
	w.contract(`topics: {"@t": {}}`)
	recreate := func(topic string) {
		w.must(w.fake.DeleteTopic(w.name(topic)))
		w.create(topic, 1)
	}
	x := w.watch("")
	defer x.stop()
	checksPass := func() {
		before := x.metric("topicguard_checks_total")
		w.eventually("watch has checked again", func() bool { return x.metric("topicguard_checks_total") > before+3 })
	}
	x.shows("/metrics", passing)
	recreate("@another")
	checksPass()
	x.shows("/metrics", passing)
	recreate("@t")
	checksPass()
	x.shows("/metrics", `level="error",owner="",rule="topic/missing",topic="@t"} 1`)
	x.shows("/report", `"verdict": "fail"`)
	x.shows("/report.html", "deleted and created again")
}

func TestAWaiverThatGuardUsedOnTheWayIsNotUnused(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1, "segment.ms=86400000")
	w.contract(dailyRoll + "\nwaivers: [{rule: config/drift, reason: the test tunes it}]")
	var reads atomic.Int64
	w.guarded("", func() {
		w.alter("@t", "segment.ms=5")
		before := reads.Load()
		w.eventually("guard has looked", func() bool { return reads.Load() > before+3 })
		w.alter("@t", "segment.ms=86400000")
	}, tap(func(key kmsg.Key, _ []byte) error {
		if key == kmsg.DescribeConfigs {
			reads.Add(1)
		}
		return nil
	}).option()).exits(0).silentOn("waiver/unused").finding("waived config/drift @t segment.ms")
}

var _ = addAdvice(adviceTable{
	"group/stalled": {Run: everywhere, Follow: func(w *world) {
		w.create("@t", 1)
		w.contract(`groups: {"@g": {topics: ["@t"]}}`)
		member := w.join("@g", "@t")
		commitLate := func() {
			w.fill("@t", 1, 0)
			time.Sleep(2 * time.Second)
			w.must(member.CommitRecords(w.Context(), member.PollFetches(w.Context()).Records()...))
		}
		w.guarded("--grace 200ms", commitLate).exits(1).advises("error group/stalled @g @t [0]", "", "raise --grace")
		w.guarded("--grace 1m", commitLate).exits(0).silentOn("group/stalled")
	}},
	"group/stalled old-records": {Follow: func(w *world) {
		w.create("@t", 1)
		w.fill("@t", 10, 0)
		w.join("@g", "@t", kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
		wait := func() { time.Sleep(700 * time.Millisecond) }
		w.contract(`groups: {"@g": {topics: ["@t"]}}`)
		w.guarded("--grace 100ms", wait).advises("info group/stalled @g @t [0]", "old-records", "auto_offset_reset: latest")
		w.contract(`groups: {"@g": {topics: ["@t"], auto_offset_reset: latest}}`)
		w.guarded("--grace 100ms", wait).exits(0).silentOn("group/stalled")
	}},
	"group/stalled open-transaction": {Run: everywhere, Follow: func(w *world) {
		w.create("@s", 1)
		w.commit("@g", "@s", 0)
		w.contract(`groups: {"@g": {topics: ["@s"], expect: offsets}}`)
		producer := w.begin("open", "a=1")
		wait := func() { time.Sleep(time.Second) }
		w.guarded("--grace 200ms", wait).exits(0).advises("warning group/stalled @g @s [0]", "open-transaction", "commit or abort")
		w.must(producer.EndTransaction(w.Context(), kgo.TryCommit))
		if got := w.drain("@g", "@s", 1); got != 1 {
			w.Fatalf("the group got %d records", got)
		}
		w.guarded("--grace 200ms", wait).exits(0).silentOn("group/stalled")
	}},
	"group/unassigned rebalancing": {Follow: func(w *world) {
		w.create("@t", 1)
		w.contract(`groups: {"@g": {topics: ["@t"]}}`)
		cl := w.client()
		slow := w.joinRaw(cl, "@g", "consumer", "@t", nil)
		w.guarded("--grace 200ms", func() {}).exits(1).advises("error group/unassigned @g @t", "rebalancing", "stop it")
		w.leave(cl, "@g", slow)
		w.join("@g", "@t")
		w.guarded("--grace 200ms", func() {}).exits(0)
	}},
	"topic/missing re-created": {Untested: "the records are gone, and only their owner can publish them again"},
})
