package test

import (
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The advice on a state topic's settings, its cleaner, its readers and its history.
var _ = addAdvice(adviceTable{
	"state/policy": {Run: everywhere, Follow: declaring("cleanup.policy=compact,delete", "",
		"error state/policy @s cleanup.policy", "that takes `--allow data-loss`", "cleanup.policy: compact", "--allow data-loss")},
	"state/tombstone-window": {Run: everywhere, Follow: declaring("delete.retention.ms=86400000", "tombstones: {downtime: 72h}",
		"error state/tombstone-window @s delete.retention.ms", "a longer delete.retention.ms, and apply it", "cleanup.policy: compact, delete.retention.ms: 7d")},
	"state/tombstone-margin": {Run: everywhere, Follow: declaring("delete.retention.ms=86400000", "tombstones: {downtime: 20h}",
		"warning state/tombstone-margin @s delete.retention.ms", "a longer delete.retention.ms, and apply it", "cleanup.policy: compact, delete.retention.ms: 7d")},

	"state/overdue": {Follow: func(w *world) {
		history := w.drilledTopic(plainSource)
		w.run("check --only state"+history).advises("error state/overdue @s", "", "topicguard drill --history")
		w.drill(history).exits(0)
		w.run("check --only state" + history).exits(0).silentOn("state/overdue")
	}},
	"state/overdue no-source": {Follow: func(w *world) {
		history := w.drilledTopic("")
		w.drill(history).exits(0)
		w.run("check --only state"+history).advises("info state/overdue @s", "no-source", "Declare state.source")
		w.state(plainSource)
		w.drill(history).exits(0)
		w.run("check --only state" + history).exits(0).silentOn("state/overdue")
	}},
	"state/failing": {Follow: func(w *world) {
		history := w.drilledTopic(plainSource)
		w.drill(history).exits(0)
		w.put("a=0")
		w.drill(history).exits(1)
		w.run("check --only state"+history).advises("error state/failing @s", "", "follow its advice, and run it again")
		w.drill(history).advises("error drill/different @s", "fields-differ", republish)
		w.put("a=1")
		w.drill(history).exits(0)
		w.run("check --only state" + history).exits(0).silentOn("state/failing")
		w.rebuildsTo("@s", "a=1")
	}},

	"drill/slowdown": {Follow: func(w *world) {
		w.drilledTopic("tombstones: {bootstrap: 1ms}")
		rebuild := func() result { return w.runArgs(w.Context(), nil, "drill", "--rebuild", "sleep 0.05") }
		rebuild().advises("error drill/slowdown @s", "", "raise the limit")
		w.state("tombstones: {bootstrap: 1h}")
		rebuild().exits(0).silentOn("drill/slowdown")
	}},

	"drill/tombstone-risk near-expiry": {Run: everywhere, Follow: func(w *world) {
		w.stateTopic(1)
		w.putAt("@s", time.Now().Add(-20*time.Hour), "a=1", "b=1", "a=∅")
		w.commit("@g", "@s", 2)
		w.state("tombstones: {recovery: 6h}", `groups: {"@g": {topics: ["@s"]}}`)
		w.drill("").advises("error drill/tombstone-risk @g @s [0]", "near-expiry", "Bring the group up to date")
		w.consumeInto(map[string]string{"a": "1", "b": "1"}, 3, "map[b:1]")
		w.drill("").exits(0).silentOn("drill/tombstone-risk")
	}},
	"drill/tombstone-risk may-be-gone": {Run: everywhere, Follow: func(w *world) {
		w.stateTopic(1, "cleanup.policy=compact,delete")
		w.put("a=1", "a=∅", "b=1")
		w.commit("@g", "@s", 1)
		w.trim(2)
		w.state("", `groups: {"@g": {topics: ["@s"]}}`)
		w.drill("").advises("error drill/tombstone-risk @g @s [0]", "may-be-gone", "Empty the group's store, and rebuild it from the topic's first offset")
		w.commit("@g", "@s", 2)
		w.consumeInto(map[string]string{}, 3, "map[b:1]")
		w.drill("").silentOn("drill/tombstone-risk")
	}},

	"drill/cleaner-lag cleaner-behind": {Untested: "the advice is to read the broker's cleaner log and JMX metrics, and what to do then depends on what they show"},
	"drill/cleaner-lag idle-segment": {Run: everywhere, Follow: func(w *world) {
		w.stateTopic(1, "segment.ms=60000")
		var old []string
		for i := range 2000 {
			old = append(old, fmt.Sprint("a=", i))
		}
		w.putAt("@s", time.Now().Add(-time.Hour), old...)
		w.state("")
		w.drill("").advises("warning drill/cleaner-lag @s [0]", "idle-segment", "Write a record to each of these partitions")
		w.awaitCleaner()
		w.drill("").exits(0).silentOn("drill/cleaner-lag")
		w.rebuildsTo("@s", "a=1999", "roll=0")
	}},
	"drill/cleaner-lag deleted-value-readable": {Run: everywhere, Follow: func(w *world) {
		w.stateTopic(1)
		w.putAt("@s", time.Now().Add(-30*24*time.Hour), "a=1", "b=1", "a=∅")
		w.state("")
		w.drill("").advises("warning drill/cleaner-lag @s [0]", "deleted-value-readable", "Set max.compaction.lag.ms", "Write a record to each of these partitions")
		w.alter("@s", "max.compaction.lag.ms=86400000")
		w.put("c=1")
		w.eventually("the deleted value is gone", func() bool {
			if w.fake != nil {
				w.fake.Compact()
			}
			return w.logs("@s")[0][0] != [2]string{"a", "1"}
		})
		w.drill("").exits(0).silentOn("drill/cleaner-lag")
		w.rebuildsTo("@s", "b=1", "c=1")
	}},
})

// declaring follows a Fix that says to declare a config and apply it.
func declaring(live, state, brief, words, config string, flags ...string) func(*world) {
	return func(w *world) {
		w.stateTopic(1, live)
		w.put("a=1")
		w.state(state)
		w.run("check --only state").advises(brief, "", words)
		w.contract(`topics: {"@s": {config: {` + config + "}, state: {" + state + "}}}")
		w.run("apply --yes " + strings.Join(flags, " ")).exits(0)
		w.run("check --only state").exits(0).causes()
		w.rebuildsTo("@s", "a=1")
	}
}

// drilledTopic makes a topic and a table that agree, and returns the flag for their history.
func (w *world) drilledTopic(state string) (historyFlag string) {
	w.stateTopic(1)
	w.put("a=1")
	w.rows("db", "a=1")
	w.state(state)
	return " --history " + w.path("history")
}

// consumeInto has a member of @g bring a store up to an offset of @s and commit, and asserts what the store then holds.
func (w *world) consumeInto(store map[string]string, end int64, want string) {
	w.Helper()
	cl := w.client(kgo.ConsumerGroup(w.name("@g")), kgo.ConsumeTopics(w.name("@s")), kgo.DisableAutoCommit(), kgo.FetchMaxWait(20*time.Millisecond))
	defer cl.Close()
	for next := int64(0); next < end; {
		for _, r := range cl.PollFetches(w.Context()).Records() {
			next, store[string(r.Key)] = r.Offset+1, string(r.Value)
			if r.Value == nil {
				delete(store, string(r.Key))
			}
		}
	}
	w.must(cl.CommitUncommittedOffsets(w.Context()))
	if got := fmt.Sprint(store); got != want {
		w.Fatalf("the store holds %s, want %s", got, want)
	}
}
