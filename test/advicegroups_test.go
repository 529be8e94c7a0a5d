package test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/test/testenv"
)

func (w *world) leave(cl *kgo.Client, group, member string) {
	_, err := (&kmsg.LeaveGroupRequest{Group: w.name(group), Members: []kmsg.LeaveGroupRequestMember{{MemberID: member}}}).RequestWith(w.Context(), cl)
	w.must(err)
}

// reads asserts that a member of the group now gets so many records.
func (w *world) reads(group, topic string, n int) {
	w.Helper()
	if got := w.drain(group, topic, n); got != n {
		w.Fatalf("the group got %d records, want %d", got, n)
	}
}

const (
	runningGroup    = `groups: {"@g": {topics: ["@t"]}}`
	committingGroup = `groups: {"@g": {topics: ["@t"], expect: offsets}}`
	promptGroup     = `groups: {"@g": {topics: ["@t"], expect: offsets, max_lag: 0}}`
)

// onOwnBroker runs a scenario on a real broker that has other settings than the shared one.
func onOwnBroker(settings ...string) func(*testing.T, func(*world)) {
	return func(t *testing.T, scenario func(*world)) {
		if len(testenv.KafkaVersions()) == 0 {
			t.Skip("needs Apache Kafka: set TEST_KAFKA")
		}
		k, err := testenv.StartKafka(testenv.KafkaVersions()[0], settings...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(k.Close)
		w := newWorld(t, k.Addr)
		w.real = k
		scenario(w)
	}
}

var _ = addAdvice(adviceTable{
	"group/missing": {Follow: func(w *world) {
		w.create("@t", 1)
		w.contract(runningGroup)
		w.run("check").advises("error group/missing @g", "", "Start the consumer")
		w.join("@g", "@t")
		w.run("check").exits(0)
	}},
	"group/missing never-committed": {Follow: func(w *world) {
		w.create("@t", 1)
		w.create("@other", 1)
		w.fill("@t", 3, 0)
		w.commit("@g", "@other", 0)
		w.contract(committingGroup)
		w.run("check").advises("error group/missing @g @t [0]", "never-committed", "read these partitions and commit")
		w.reads("@g", "@t", 3)
		w.run("check").exits(0)
	}},
	"group/missing no-coordinator": {Run: onOwnBroker("offsets.topic.replication.factor=3"), Follow: func(w *world) {
		w.create("@t", 1)
		w.contract(runningGroup)
		// With this timeout, a run that waited it out would never end.
		w.run("check --timeout 5h").exits(1).says("no group can form: offsets.topic.replication.factor is 3, and the cluster has 1 broker").
			advises("error group/missing @g", "no-coordinator", "lower offsets.topic.replication.factor")
		w.must(w.real.Restart("offsets.topic.replication.factor=1"))
		w.join("@g", "@t")
		w.run("check").exits(0)
	}},
	"group/unassigned": {Follow: func(w *world) {
		w.create("@t", 2)
		w.contract(runningGroup)
		cl := w.client()
		member := w.joinRaw(cl, "@g", "consumer", "@t", []int32{1})
		w.run("check").advises("error group/unassigned @g @t [0]", "", "Start the consumers")
		w.leave(cl, "@g", member)
		w.join("@g", "@t")
		w.run("check").exits(0)
	}},
	"group/unassigned no-members": {Follow: func(w *world) {
		w.create("@t", 1)
		w.commit("@g", "@t", 0)
		w.contract(runningGroup)
		w.run("check").advises("error group/unassigned @g @t [0]", "no-members", "Start the consumers", "expect: offsets")
		w.contract(committingGroup)
		w.run("check").exits(0)
		w.contract(runningGroup)
		w.join("@g", "@t")
		w.run("check").exits(0)
	}},
	"group/unassigned not-subscribed": {Follow: func(w *world) {
		w.create("@t", 1)
		w.create("@other", 1)
		member := w.join("@g", "@other")
		w.contract(runningGroup)
		w.run("check").advises("error group/unassigned @g @t [0]", "not-subscribed", "Subscribe the consumers")
		member.AddConsumeTopics(w.name("@t"))
		w.run("check --wait 1m --interval 200ms").exits(0)
	}},
	"group/unassigned stale-metadata": {Run: everywhere, Follow: func(w *world) {
		w.create("@t", 1)
		member := w.join("@g", "@t")
		w.grow("@t", 2)
		w.contract(runningGroup)
		w.run("check").advises("error group/unassigned @g @t [1]", "stale-metadata", "Restart")
		member.Close()
		w.join("@g", "@t")
		w.run("check").exits(0)
	}},
	"group/out-of-range records-lost": {Run: everywhere, Follow: func(w *world) {
		w.create("@t", 1)
		w.fill("@t", 50, time.Second)
		w.commit("@g", "@t", 0)
		w.expire("@t")
		w.fill("@t", 7, 0)
		w.contract(committingGroup)
		w.run("check").advises("error group/out-of-range @g @t [0]", "records-lost", "--reset-offsets --to-earliest --execute")
		w.resetToEarliest("@g", "@t", 0)
		w.run("check").exits(0)
		w.reads("@g", "@t", 7)
	}},
	"group/out-of-range past-the-end": {Run: everywhere, Follow: func(w *world) {
		w.create("@t", 1)
		w.fill("@t", 6, 0)
		w.commit("@g", "@t", 900)
		w.contract(promptGroup)
		w.run("check").exits(1).says("ends at 6, and the commit is 900").advises("error group/out-of-range @g @t [0]", "past-the-end", "--to-earliest")
		w.resetToEarliest("@g", "@t", 0)
		w.reads("@g", "@t", 6)
		w.run("check").exits(0)
	}},
	"group/out-of-range marker-or-record": {Untested: "it asks for nothing to be done"},
	"group/lag": {Follow: func(w *world) {
		w.create("@t", 1)
		w.fill("@t", 5, 0)
		w.commit("@g", "@t", 1)
		w.contract(promptGroup)
		w.run("check").advises("error group/lag @g", "", "add consumers")
		w.reads("@g", "@t", 4)
		w.run("check").exits(0)
	}},
	"group/lag never-committed": {Run: everywhere, Follow: func(w *world) {
		w.create("@t", 1)
		w.fill("@t", 5, 0)
		w.join("@g", "@t", kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
		w.contract(`groups: {"@g": {topics: ["@t"], max_lag: 0}}`)
		w.run("check").advises("error group/lag @g", "never-committed", "auto_offset_reset: latest")
		w.contract(`groups: {"@g": {topics: ["@t"], max_lag: 0, auto_offset_reset: latest}}`)
		w.run("check").exits(0)
	}},
	"group/lag open-transaction": {Run: everywhere, Follow: func(w *world) {
		w.create("@s", 1)
		w.must(w.begin("done", "a=1").EndTransaction(w.Context(), kgo.TryCommit))
		w.reads("@g", "@s", 1)
		producer := w.begin("open", "a=2")
		w.put("b=1", "c=1")
		w.contract(`groups: {"@g": {topics: ["@s"], expect: offsets, max_lag: 0}}`)
		w.run("check").exits(1).says(`open\" of producer`, "is open at offset 2").advises("error group/lag @g", "open-transaction", "commit or abort")
		w.must(producer.EndTransaction(w.Context(), kgo.TryCommit))
		w.reads("@g", "@s", 3)
		w.run("check").exits(0)
	}},
})
