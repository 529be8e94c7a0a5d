package test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/finding"
)

// requests counts what a command sends.
func (w *world) requests(line string) (result, map[kmsg.Key]int) {
	var mu sync.Mutex
	sent := map[kmsg.Key]int{}
	r := w.run(line, tap(func(key kmsg.Key, _ []byte) error {
		mu.Lock()
		defer mu.Unlock()
		sent[key]++
		return nil
	}).option())
	return r, sent
}

func TestReadingChangesNothing(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.contract("topics: {\"@t\": {}}\ngroups: {\"@g\": {topics: [\"@t\", \"@other\"], max_lag: 1}}")
		for range 2 {
			w.run("check").exits(1).finds("error topic/missing @t", "error group/missing @g").says("auto-creates topics, with 1 partition")
			w.run("snapshot").exits(0)
			w.run("plan").exits(0)
		}
		if w.partitions("@t")+w.partitions("@other") > 0 {
			w.Fatal("reading created a topic")
		}
	})
}

func TestWhatIsSkippedIsNotRead(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.contract("topics: {\"@t\": {}}\ngroups: {\"@g\": {topics: [\"@t\"]}}")
	r, sent := w.requests("check --only topic/missing")
	delete(sent, kmsg.ApiVersions)
	if r.exits(0); len(sent) != 1 || sent[kmsg.Metadata] == 0 {
		t.Errorf("sent %v", sent)
	}
}

func TestADeniedTopicOrGroupIsUnknownAndTheRestAreJudged(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		for _, topic := range []string{"@hidden", "@noconfigs", "@open"} {
			w.create(topic, 1, "retention.ms=1000")
		}
		w.join("@g", "@open")
		w.restrict(kmsg.ACLResourceTypeTopic, "@hidden")
		w.restrict(kmsg.ACLResourceTypeTopic, "@noconfigs", kmsg.ACLOperationDescribe)
		w.restrict(kmsg.ACLResourceTypeGroup, "@secret")
		w.contract(`profiles: {p: {config: {retention.ms: 1s}}}
topics: {"@hidden": {profile: p}, "@noconfigs": {profile: p}, "@open": {profile: p}}
groups: {"@g": {topics: ["@open"]}, "@secret": {topics: ["@open"], expect: optional}}`)
		w.run("check --only topic/missing,topic/undeclared,config/drift,group").exits(3).says("permission denied").finds(
			"unknown topic/missing @hidden", "unknown config/drift @hidden", "unknown config/drift @noconfigs retention.ms", "unknown group/unassigned @secret", "unknown group/out-of-range @secret")
		w.run("apply --yes").exits(3).takes()
	})
}

func TestASlowTopicOrGroupIsUnknownAndTheRestAreJudged(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		topics := w.shop("t", 12)
		w.run("apply --yes").exits(0)
		w.commit("@slow", topics[0], 0)
		w.commit("@quick", topics[0], 0)
		w.write("groups.yaml", w.name(`groups: {"@slow": {expect: offsets}, "@quick": {expect: offsets}, "@absent": {}}`))
		w.env["TOPICGUARD_FILE"] = w.dir
		w.run("check --only config/never-applied,group/missing --timeout 3s", tap(func(key kmsg.Key, request []byte) error {
			if key == kmsg.DescribeConfigs && bytes.Contains(request, []byte(topics[7])) || key == kmsg.DescribeGroups && bytes.Contains(request, []byte("slow")) {
				return errSwallow
			}
			return nil
		}).option()).exits(1).finds("unknown config/never-applied @t.7", "unknown group/missing @slow", "error group/missing @absent")
	})
}

func TestABrokerThatIsSlowForEverythingIsStillJudged(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.shop("t", 30)
	w.run("apply --yes").exits(0)
	w.run("check --only config --timeout 4s", tap(func(key kmsg.Key, _ []byte) error {
		if key == kmsg.DescribeConfigs {
			time.Sleep(500 * time.Millisecond)
		}
		return nil
	}).option()).exits(0)
}

// brokenShop has one of most faults.
func (w *world) brokenShop() {
	w.create("@right", 3, "retention.ms=3600000", "cleanup.policy=delete")
	w.create("@patched", 1, "retention.ms=3600000", "segment.ms=60000")
	w.create("@raced", 1)
	w.create("@state", 1, "cleanup.policy=compact,delete")
	w.fill("@right", 5, 0)
	w.join("@whole", "@right")
	w.join("@blind", "@patched")
	w.commit("@gone", "@right", 1, 0, 0)
	w.grow("@patched", 3)
	w.contract(`cluster: {disk: 1GiB}
profiles: {p: {partitions: 3, replicas: 1, config: {retention.ms: 1h, cleanup.policy: delete}}}
topics:
  "@right": {profile: p}
  "@patched": {profile: p}
  "@raced": {profile: p}
  "@state": {state: {tombstones: {downtime: 3d}}}
groups:
  "@whole": {topics: ["@right"]}
  "@blind": {topics: ["@patched"]}
  "@gone": {topics: ["@right"], max_lag: 3}
  "@never": {topics: ["@right"]}`)
}

func TestASnapshotGivesTheFindingsOfTheLiveCheck(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.brokenShop()
		live := w.run("check --skip topic/undeclared,cluster/disk").exits(1).finds(
			"error topic/partitions @raced", "error config/never-applied @raced", "error config/drift @raced retention.ms",
			"error group/unassigned @blind @patched [1 2]", "error group/unassigned @gone @right [0 1 2]", "error group/lag @gone", "error group/missing @never",
			"error state/policy @state cleanup.policy", "error state/tombstone-window @state delete.retention.ms")
		file := w.write("snapshot.json", w.run("snapshot").exits(0).stdout)
		if saved := w.run("check --skip topic/undeclared,cluster/disk --from " + file); saved.stdout != live.stdout {
			w.Errorf("live: %s\nsaved: %s", live, saved)
		}
	})
}

func TestKafkasOwnToolsGiveTheFindingsOfTheLiveCheck(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		w.brokenShop()
		groups := w.name("kafka-consumer-groups --describe --group @whole --group @blind --group @gone")
		from := ""
		for i, commands := range [][]string{
			{w.name("kafka-topics --describe --topic @.*")},
			{"kafka-configs --describe --all --entity-type topics"},
			{"kafka-configs --describe --all --entity-type brokers"},
			{groups, groups + " --members --verbose", groups + " --state", w.name("kafka-consumer-groups --describe --group @never")},
		} {
			var text strings.Builder
			for _, command := range commands {
				words := strings.Fields(command)
				out, _ := w.real.Tool(words[0], words[1:]...).CombinedOutput() // a failure shows in the findings
				text.Write(out)
			}
			from += " --from " + w.write(fmt.Sprint("output", i), text.String())
		}
		live, saved := w.run("check --skip topic/undeclared").exits(1), w.run("check --skip topic/undeclared"+from).exits(1)
		levels := []finding.Level{finding.Error, finding.Warning, finding.Info, finding.Unknown}
		// The tools do not show where a log starts.
		saved.Findings = slices.DeleteFunc(saved.Findings, func(f finding.Finding) bool { return f.Rule == "group/out-of-range" && f.Level == finding.Unknown })
		if !slices.Equal(live.briefs(levels...), saved.briefs(levels...)) || !slices.Equal(live.Topics, saved.Topics) {
			w.Errorf("live:\n%s\nsaved:\n%s\n%s", strings.Join(live.briefs(levels...), "\n"), strings.Join(saved.briefs(levels...), "\n"), saved)
		}
	})
}
