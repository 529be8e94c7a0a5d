package test

import (
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// filledTopic makes @t with three records, and returns a function that asserts that they are still there.
func (w *world) filledTopic(partitions int32, configs ...string) (intact func()) {
	w.create("@t", partitions, configs...)
	w.fill("@t", 3, 0)
	return func() {
		w.Helper()
		w.reads("@reader", "@t", 3)
	}
}

// byApply is the advice to run apply, on a topic that has one partition and no configs.
func byApply(declared, brief, rule string) advice {
	return advice{Run: everywhere, Follow: func(w *world) {
		intact := w.filledTopic(1)
		w.contract(declared)
		w.run("check").advises(brief, "", "topicguard apply")
		w.run("apply --yes").exits(0)
		w.run("check").exits(0).silentOn(rule)
		intact()
	}}
}

// byEditing is the advice to correct the contract, beside a topic that has two partitions.
func byEditing(before, brief, cause, words, after string, configs ...string) advice {
	return advice{Follow: func(w *world) {
		intact := w.filledTopic(2, configs...)
		w.contract(before)
		rule := w.run("check").advises(brief, cause, words).Rule
		w.contract(after)
		w.run("check").exits(0).silentOn(rule)
		intact()
	}}
}

// byGranting is the advice on a step that the credentials may not take.
func byGranting(key kmsg.Key, declared, brief string) advice {
	return advice{Follow: func(w *world) {
		intact := w.filledTopic(1)
		w.contract(declared)
		denial := w.fake.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: kerr.TopicAuthorizationFailed, Count: -1})
		w.run("apply --yes").exits(1).advises(brief, "refused", "Use credentials")
		denial.Remove()
		w.run("apply --yes").exits(0)
		intact()
	}}
}

const (
	anyTopic    = `topics: {"@t": {}}`
	newTopic    = `topics: {"@t": {}, "@new": {}}`
	dailyRoll   = `topics: {"@t": {config: {segment.ms: 1d}}}`
	weeklyRoll  = `topics: {"@t": {config: {segment.ms: 7d}}}`
	threeWide   = `topics: {"@t": {partitions: 3}}`
	thisCluster = "cluster: {id: topicguard-embedded}"
)

var _ = addAdvice(adviceTable{
	"cluster/id": byEditing("cluster: {id: old}\n"+anyTopic, "error cluster/id", "", "put its new id in the contract", thisCluster+"\n"+anyTopic),
	"cluster/id other-environment": {Follow: func(w *world) {
		w.create("@t", 1)
		w.contract(anyTopic + "\nenvironments: {prod: {" + thisCluster + "}, staging: {}}")
		w.run("check --env staging").advises("error cluster/id", "other-environment", "state its cluster.id in both")
		w.contract(anyTopic + "\nenvironments: {prod: {" + thisCluster + "}, staging: {" + thisCluster + "}}")
		w.run("check --env staging").exits(0)
	}},
	"cluster/auto-create": {Run: onOwnBroker(), Follow: func(w *world) {
		intact := w.filledTopic(1)
		w.contract(anyTopic)
		w.run("check").advises("warning cluster/auto-create auto.create.topics.enable", "", "auto.create.topics.enable=false")
		w.must(w.real.Restart("auto.create.topics.enable=false"))
		w.run("check --wait 1m --interval 200ms").exits(0).silentOn("cluster/auto-create")
		intact()
	}},
	"cluster/disk": {Follow: func(w *world) {
		intact := w.filledTopic(1)
		w.contract("cluster: {disk: 1GiB}\n" + anyTopic)
		w.run("check").advises("error cluster/disk @t retention.bytes", "", "Declare a lower retention.bytes or segment.bytes and apply it")
		w.contract("cluster: {disk: 1GiB}\n" + `topics: {"@t": {config: {retention.bytes: 100MiB, segment.bytes: 10MiB}}}`)
		w.run("apply --yes").exits(0)
		w.run("check").exits(0)
		intact()
	}},

	"topic/missing":             byApply(newTopic, "error topic/missing @new", "topic/missing"),
	"topic/missing refused":     byGranting(kmsg.CreateTopics, newTopic, "error topic/missing @new"),
	"topic/partitions":          byApply(threeWide, "error topic/partitions @t", "topic/partitions"),
	"topic/partitions refused":  byGranting(kmsg.CreatePartitions, threeWide, "error topic/partitions @t"),
	"topic/partitions too-many": byEditing(`topics: {"@t": {partitions: 1}}`, "error topic/partitions @t", "too-many", "Raise the count", `topics: {"@t": {partitions: 2}}`),
	"topic/name":                byEditing(`topics: {"@t": {}, "@a b": {}}`, "error topic/name @a b", "", "Rename the topic", anyTopic),
	"topic/min-isr": {Run: everywhere, Follow: func(w *world) {
		intact := w.filledTopic(1)
		w.alter("@t", "min.insync.replicas=2")
		w.contract(anyTopic)
		w.run("check").advises("error topic/min-isr @t min.insync.replicas", "", "Lower min.insync.replicas")
		w.alter("@t", "min.insync.replicas=1")
		w.run("check").exits(0)
		intact()
	}},
	"topic/undeclared": {Follow: func(w *world) {
		w.create("@t", 1)
		w.create("@something-else", 1)
		w.contract(anyTopic)
		w.run("check").advises("info topic/undeclared @something-else", "", "Declare the topic")
		w.contract(`topics: {"@t": {}, "@something-else": {}}`)
		w.run("check").exits(0).silentOn("topic/undeclared")
	}},
	"topic/undeclared near-miss": {Follow: func(w *world) {
		w.contract(`topics: {"@orders": {}}` + "\n" + `groups: {"@g": {topics: ["@order"]}}`)
		w.run("lint").advises("info topic/undeclared @g @order", "near-miss", "correct the name")
		w.contract(`topics: {"@orders": {}}` + "\n" + `groups: {"@g": {topics: ["@orders"]}}`)
		w.run("lint").exits(0).silentOn("topic/undeclared")
	}},

	"config/never-applied":     byApply(dailyRoll, "error config/never-applied @t", "config/never-applied"),
	"config/drift":             byApply(dailyRoll, "error config/drift @t segment.ms", "config/drift"),
	"config/drift refused":     byGranting(kmsg.IncrementalAlterConfigs, dailyRoll, "error config/drift @t segment.ms"),
	"config/inherited":         byApply(weeklyRoll, "info config/inherited @t segment.ms", "config/inherited"),
	"config/inherited refused": byGranting(kmsg.IncrementalAlterConfigs, weeklyRoll, "error config/inherited @t segment.ms"),
	"config/undeclared":        byEditing(anyTopic, "warning config/undeclared @t segment.ms", "", "Declare it", dailyRoll, "segment.ms=86400000"),
	"config/invalid":           byEditing(`topics: {"@t": {config: {segment.ms: 0}}}`, "error config/invalid @t segment.ms", "", "Correct the value", weeklyRoll),
	"config/unknown-key":       byEditing(`topics: {"@t": {config: {log.roll.ms: 7d}}}`, "warning config/unknown-key @t log.roll.ms", "", "Correct the key", weeklyRoll),
	"config/invalid refused": {Run: onReal, Follow: func(w *world) {
		w.contract(`topics: {"@t": {config: {vendor.key: 1}}}`)
		w.run("apply --yes").exits(1).advises("error config/invalid @t", "refused", "Correct the contract")
		w.contract(anyTopic)
		w.run("apply --yes").exits(0)
	}},

	"waiver/unused unused":  byEditing(anyTopic+"\nwaivers: [{rule: topic/offline, reason: r}]", "info waiver/unused", "unused", "Remove the waiver", anyTopic),
	"waiver/unused expired": byEditing(anyTopic+"\nwaivers: [{rule: topic/offline, reason: r, until: 2020-01-01}]", "info waiver/unused", "expired", "Remove the waiver", anyTopic),
})

// reassign moves partition 0 of @t to some brokers.
func (g *rig) reassign(replicas ...int32) {
	var move kadm.AlterPartitionAssignmentsReq
	move.Assign(g.name("@t"), 0, replicas)
	resp, err := g.admin.AlterPartitionAssignments(g.Context(), move)
	g.must(err)
	g.must(resp.Error())
	g.agree()
}
