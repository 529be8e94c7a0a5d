package test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard"
	"github.com/topicguard/topicguard/internal/model/finding"
)

func (r result) lacks(texts ...string) result {
	r.w.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout, r.w.name(text)) {
			r.w.Fatalf("the output has %q: %s", text, r)
		}
	}
	return r
}

func TestADraftOfAHealthyClusterPassesCheck(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		week := []string{"retention.ms=604800000", "segment.bytes=4194304"}
		w.create("@orders", 3, week...)
		w.create("@payments", 3, week...)
		w.create("@bare", 1)
		w.create("@prefs", 2, "cleanup.policy=compact", "delete.retention.ms=100", "min.cleanable.dirty.ratio=0.001", "max.compaction.lag.ms=9223372036854775807")
		w.create("@windows", 1, "cleanup.policy=compact,delete", "leader.replication.throttled.replicas=*")
		w.create("_@schemas", 1, "cleanup.policy=compact")
		w.join("@classic", "@orders")
		w.commit("@stopped", "@orders", 0)
		modern := w.fake != nil || strings.HasPrefix(w.Name()[strings.LastIndex(w.Name(), "/")+1:], "4.")
		if modern {
			w.join("@modern", "@prefs", kgo.ServerSideBalancer())
		}
		only := " --topic @*"
		if w.fake != nil { // a real broker is shared with other tests
			w.run("init").exits(0).says("left out as internal", "_@schemas").lacks("_@schemas:", "__consumer_offsets:")
		} else {
			w.run("init --topic *@* --topic *consumer_offsets --group @*").exits(2).says(`no topic matches "*consumer_offsets"`)
			only += " --group @*"
		}
		r := w.run("init"+only).exits(0).says(
			"standard: partitions: 3 replicas: 1 config: retention.ms: 7d segment.bytes: 4MiB", "@orders: {profile: standard}",
			"@bare: {partitions: 1, replicas: 1}", "min.cleanable.dirty.ratio: 0.001 state: {}", "make it compact and add one: @windows",
			"@classic: topics: [@orders]", "if it only commits: @stopped").lacks("throttled", "INCOMPLETE", "@stopped:", "schemas")
		if modern {
			r.says("@modern: topics: [@prefs]")
		}
		if strings.Count(r.stdout, "state: {}") != 1 {
			w.Error(r)
		}
		w.write("topicguard.yaml", r.stdout)
		w.run("lint --fail-on warning").exits(0)
		w.run("check --skip cluster/auto-create --fail-on warning").exits(0).finds()
		w.run("plan --exit-code").exits(0).takes()

		saved := w.write("cluster.json", w.run("snapshot").exits(0).stdout)
		if again := w.run("init --from " + saved + only).exits(0); again.stdout[strings.Index(again.stdout, "version: 1"):] != r.stdout[strings.Index(r.stdout, "version: 1"):] {
			w.Error(again, r)
		}
		w.grow("@bare", 2)
		w.run("check --only topic").exits(1).finds("error topic/partitions @bare")
	})
}

func TestADraftSaysWhatWasDenied(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		w.create("@open", 1)
		w.create("@secret", 1, "retention.ms=5000")
		w.restrict(kmsg.ACLResourceTypeTopic, "@secret", kmsg.ACLOperationDescribe, kmsg.ACLOperationDelete)
		w.run("init --topic @* --group @*").exits(3).says("# INCOMPLETE: @secret:", "@open: {")
	})
}

func TestADraftSaysWhatCouldNotBeRead(t *testing.T) {
	sideBySide(t)
	for key, want := range map[kmsg.Key]string{kmsg.DescribeConfigs: "# INCOMPLETE: @t:", kmsg.ListGroups: "# INCOMPLETE: listing groups", kmsg.DescribeGroups: "# INCOMPLETE: group @g:"} {
		w := fakeWorld(t)
		w.create("@t", 1)
		w.join("@g", "@t")
		w.run("init --timeout 1s", tap(func(sent kmsg.Key, _ []byte) error {
			if sent == key {
				return errSwallow
			}
			return nil
		}).option()).exits(3).says(want)
	}
}

func TestADraftWaitsForARebalanceAndThenSaysSo(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.joinRaw(w.client(), "@g", "consumer", "@t", nil)
	w.run("init --timeout 1s").exits(3).says("# INCOMPLETE: group @g: the group is rebalancing")
}

const strimziTopic = `apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: "@t"
  labels: {strimzi.io/cluster: main, team: shop}
spec:
  partitions: 2
  config:
    retention.ms: 60000
  replicationFactor: 1
`

func TestStrimziFilesAreAppliedAndJudged(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		file := w.write("topicguard.yaml", w.name(strimziTopic))
		r := w.run("check --owner shop").exits(1).says("warning: " + file + ":10: replicationFactor is not a field")
		if f := r.finding("error config/drift @t retention.ms"); f.File != file || f.Line != 9 {
			w.Errorf("%+v", f)
		}
		w.run("apply --yes --allow data-loss").exits(0)
		if w.partitions("@t") != 2 || w.overrides("@t")["retention.ms"] != "60000" {
			w.Error(w.partitions("@t"), w.overrides("@t"))
		}
		c, err := topicguard.Load(fstest.MapFS{"k8s/topic.yaml": {Data: []byte(w.name(strimziTopic))}}, "k8s")
		w.must(err)
		if _, err := topicguard.Check(w.Context(), w.client(), c); err != nil || len(c.Warnings()) != 1 {
			w.Error(err, c.Warnings())
		}
	})
}

func TestWrittenWaiversLeaveOnlyNewFindings(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@a", 1, "retention.ms=1000", "segment.ms=7000")
	const contract = `topics: {"@a": {config: {retention.ms: 2s, segment.ms: 7s}}}
groups: {"@g*": {}}
environments: {prod: {}, dev: {}}`
	w.contract(contract)
	waivers, folder := w.path("waivers.yaml"), " -f "+w.dir
	text := func() string {
		data, err := os.ReadFile(waivers)
		w.must(err)
		return string(data)
	}
	r := w.run("check --env prod --waive-for 30d --write-waivers " + waivers).exits(0).says("wrote 2 waivers")
	first := text()
	if len(r.briefs(finding.Waived)) != 2 || !strings.Contains(first, "until: "+time.Now().UTC().AddDate(0, 0, 30).Format("2006-01")) {
		t.Error(r, first)
	}
	w.run("check --env prod" + folder).exits(0).finds()
	w.run("check --env dev"+folder).exits(1).finds("error config/drift @a retention.ms", "error group/missing @g*")
	if w.run("check --env prod --write-waivers " + waivers + folder).exits(0).says("needs no new waiver"); text() != first {
		t.Error(text())
	}

	w.contract(strings.Replace(contract, "2s", "3s", 1))
	w.run("check --env prod" + folder).exits(1).finds("error config/drift @a retention.ms")

	w.contract(strings.NewReplacer("7s", "8s", `"@g*": {}`, `"@g*": {}, "@g-new": {}`).Replace(contract))
	w.run("check --env prod"+folder).exits(1).finds("error config/drift @a segment.ms", "error group/missing @g-new")
	w.env["TOPICGUARD_WRITE_WAIVERS"] = waivers
	w.run("check --env prod" + folder).exits(1)

	// Neither another cluster, nor a finding on the whole cluster, nor an unknown is written down.
	w.contract(contract + "\ncluster: {id: another}")
	w.run("check --write-waivers " + waivers).exits(1).says("was not written")
	w.contract("cluster: {disk: 1KiB}\ntopics: {\"@b\": {}}")
	w.create("@b", 1, "retention.bytes=1000")
	w.run("check --write-waivers " + waivers).exits(1).says("not waived")
	w.contract(contract)
	w.run("check --only config --timeout 1s --write-waivers "+waivers, tap(func(key kmsg.Key, _ []byte) error {
		if key == kmsg.DescribeConfigs {
			return errSwallow
		}
		return nil
	}).option()).exits(3)
	if text() != first {
		t.Error(text())
	}
	w.run("check --write-waivers " + w.path("topicguard.yaml")).exits(2).says("holds something other than waivers")
	w.run("lint").exits(0)
}
