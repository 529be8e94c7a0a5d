package test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard"
)

// deny makes the embedded broker answer one kind of request with an error, from now on.
func (w *world) deny(key kmsg.Key, err *kerr.Error) {
	w.fake.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: err, Count: -1})
}

// noConfigs cuts each request for configs, which the embedded broker cannot be made to deny.
var noConfigs = tap(func(key kmsg.Key, _ []byte) error {
	if key == kmsg.DescribeConfigs {
		return io.ErrClosedPipe
	}
	return nil
})

func TestDrillRefusesWhatWouldProveNothing(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1")
	w.contract(`topics: {"@s": {}}`)
	w.drill("").exits(2).says("give one a state section")
	w.state("")
	w.drill("@s @slip").exits(2).says(`no topic "@slip"`)
	w.drill("--source kafka:@s").exits(2).says("its own source")
	w.drill("--envelope debezium --value-format string").exits(2).says("an envelope needs")
	w.drill("--source " + w.write("ids.csv", "id\na\n")).exits(2).says("without state.source.key")
	w.runArgs(w.Context(), nil, "drill", "--rebuild", "exit 7", "--source", w.path("ids.csv")).exits(7).causes("error drill/source rebuild-failed 0")
	w.drill("--source " + w.write("keys.csv", "key\na\n")).exits(0).finding("info drill/different @s")
}

func TestADrillOfOneEmptySideOrOneKey(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.rows("db", "a=1")
	w.state(plainSource)
	w.drill("").finds("error drill/missing @s", "error drill/key-count @s")
	w.drill("--key a").finds("error drill/missing @s")
	w.put("b=1", "b=∅")
	w.drill("--key b").exits(0).finds()
}

func TestADrillThatIsDeniedAReadIsUnknown(t *testing.T) {
	sideBySide(t)
	for key, c := range map[kmsg.Key]struct {
		err  *kerr.Error
		want string
	}{
		kmsg.Fetch:       {kerr.TopicAuthorizationFailed, "unknown drill/tombstone-risk @s"},
		kmsg.OffsetFetch: {kerr.GroupAuthorizationFailed, "unknown drill/tombstone-risk @g @s"},
	} {
		w := fakeWorld(t)
		w.stateTopic(1)
		w.put("a=1")
		w.state("", `groups: {"@g": {topics: ["@s"]}}`)
		w.drill("--only drill/tombstone-risk --timeout 1s", noConfigs.option()).exits(3).finds("unknown drill/tombstone-risk @g @s")
		w.deny(key, c.err)
		if f := w.drill("--only drill/tombstone-risk --timeout 5s").exits(3).finds(c.want).finding(c.want); key == kmsg.Fetch && !strings.HasPrefix(f.Cause, "fetching records") {
			t.Errorf("a denied fetch was tried again: %s", f.Cause)
		}
	}
}

func TestMigrateIsUnknownWhereItCannotSee(t *testing.T) {
	sideBySide(t)
	for name, c := range map[string]struct {
		fault kfake.Fault
		steps []string
	}{
		"the old topic": {kfake.Fault{Topic: "@s", Keys: []kmsg.Key{kmsg.Metadata}, Err: kerr.TopicAuthorizationFailed}, []string{"retire --yes", "status"}},
		"the groups":    {kfake.Fault{Keys: []kmsg.Key{kmsg.ListGroups}, Err: kerr.ClusterAuthorizationFailed}, []string{"retire --yes", "status"}},
		"one group":     {kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.GroupAuthorizationFailed}, []string{"retire --yes"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := fakeWorld(t)
			w.readyToRetire()
			w.commit("@stranger", "@s", 1)
			c.fault.Topic, c.fault.Count = w.name(c.fault.Topic), -1
			w.fake.Fault(c.fault)
			for _, step := range c.steps {
				w.migrate(step + " --timeout 1s").exits(3)
			}
			if w.fake.PartitionInfo(w.name("@s"), 0).HighWatermark != 1 {
				t.Error("retire wrote a tombstone")
			}
		})
	}
	w := fakeWorld(t)
	w.readyToRetire()
	w.migrate("retire --yes --timeout 1s", noConfigs.option()).exits(3)
	w.holds("@s", "a=1")
}

func (w *world) readyToRetire() {
	w.migration("", "a,1")
	w.put("a=1")
	for _, step := range []string{"publish --yes", "cutover", "verify"} {
		w.migrate(step).exits(0)
	}
}

func TestOldKeysThatAreWrittenAfterTheCutover(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.readyToRetire()
	w.put("a=1")
	w.migrate("verify").exits(1).causes("error migrate/differs after-cutover 1")
	w.migrate("cutover").exits(0)
	w.migrate("verify").exits(0)
	var once sync.Once
	w.migrate("retire --yes", tap(func(key kmsg.Key, _ []byte) error {
		if key == kmsg.Produce {
			once.Do(func() { w.put("a=2") })
		}
		return nil
	}).option()).exits(1).says("those were kept")
	w.holds("@s", "a=2")
}

func TestPublishAfterRetireAndRollbackWithoutItsFile(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.readyToRetire()
	w.must(os.Remove(w.migrate("retire --yes").exits(0).Migration.Backup))
	w.trim(2) // only the record still knows of the retire
	w.migrate("publish --yes --allow data-loss").exits(1).says("retire has begun")
	w.holds("@new", "1=1")
	w.migrate("rollback --yes").says("saved file is not here")
}

func TestCutoverWarnsOfWhatItLeaves(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.migration("", "a,1", "b,2")
	w.put("a=1")
	w.migrate("publish --yes").exits(0)
	w.putNew("1=2")
	w.put("b=1")
	w.migrate("cutover").exits(0).says("the cutover exempts those", "publish has yet to write")
}

func TestMigrateRefusesAnotherRecordOrAnUnfitMapping(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.readyToRetire()
	record, err := os.ReadFile(w.path("m.migration.json"))
	w.must(err)
	for _, field := range []string{`"cluster": "`, `"from": "`, `"to": "`} {
		w.write("m.migration.json", strings.Replace(string(record), field, field+"other", 1))
		w.migrate("retire --yes").exits(1).says("record of other topics")
	}
	w.write("m.migration.json", string(record))
	w.redeclare("mapping: {url: 'kafka:@s', old: [email], new: [id]}", "")
	w.migrate("plan").exits(2).says("a topic cannot be a mapping")
	w.redeclare("", "key: {format: json}")
	w.migrate("plan").exits(2).says("use JSON Lines or a database")
}

func TestPublishWritesNothingWhileAKeyWouldBeSplit(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.migration("", "a,"+k1, "b,2")
	w.grow("@new", 10)
	w.put("a=1", "b=1")
	w.putNew("p9:" + k1 + "=1")
	w.migrate("publish --yes").exits(1).writes(0, 0, 0).says("nothing was written")
}

func TestProbeRefusesAnUnfitSection(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.serve(func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusFound) })
	for observe, why := range map[string]string{
		"url: '${VIEW}/{key}', query: q":      "takes no query",
		"url: 'http://127.0.0.1:{key}/{key}'": "needs {key} in its path",
	} {
		w.probed(observe)
		w.probe("").exits(2).says(why)
	}
	for _, section := range []string{probeValues, "key: k, values: ['1', '2', '3']"} {
		w.state("probe: {" + section + "}")
		w.probe("").exits(2).says("it needs a key, and two values")
	}
	w.probed("url: '${VIEW}/{key}'")
	w.probe("--timeout 1s").exits(3).says("a redirect that is not followed")
	w.endsWith(0, "")
}

func TestAProbeThatStoppedOrCouldNotTimeIsNoPass(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.probed(w.serve(http.NotFound), "gates: {tombstone_p95: 100ms}")
	w.probe("--timeout 1s --skip probe/step").exits(3).says("stopped at a step that failed")

	w = fakeWorld(t)
	w.stateTopic(1)
	w.probed(w.serve(func(rw http.ResponseWriter, req *http.Request) {
		switch end := w.fake.PartitionInfo(w.name("@s"), 0).HighWatermark; {
		case end > 3: // the first delete
			time.Sleep(1200 * time.Millisecond)
			fallthrough
		case end == 0:
			http.NotFound(rw, req)
		}
	}), "gates: {tombstone_p95: 1s}")
	w.probe("").exits(3).says("could not be timed")
}

func TestAWriterRefusesEmptyJSONKeysAndNoContract(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.state("key: {format: json}")
	writer, err := w.writer()
	w.must(err)
	for key, legal := range map[string]bool{"null": false, `""`: false, "{}": false, "7": true} {
		if err := writer.Put(w.Context(), []byte(key), []byte("1")); (err == nil) != legal {
			t.Errorf("%s: %v", key, err)
		}
	}
	for _, c := range []*topicguard.Contract{nil, {}} {
		if _, err := topicguard.NewWriter(w.Context(), w.client(), c, w.name("@s")); err == nil {
			t.Errorf("%v is taken for a contract", c)
		}
	}
}

func TestOnlyAPersonAtATerminalCanAgree(t *testing.T) {
	sideBySide(t)
	for redirected, partitions := range map[string]int{"": 3, "stdin": 1, "stderr": 1} {
		w := fakeWorld(t)
		w.create("@t", 1)
		w.stateTopic(1)
		w.put("a=1")
		w.contract(`topics: {"@t": {partitions: 3}, "@s": {partitions: 2}}`)
		terminal, device, err := pty.Open()
		w.must(err)
		cmd := w.process("apply")
		cmd.Stdin, cmd.Stderr = device, device
		switch redirected {
		case "stdin":
			cmd.Stdin = strings.NewReader("yes\n")
		case "stderr":
			cmd.Stderr = nil
		}
		w.must(cmd.Start())
		w.must(device.Close())
		_, _ = terminal.WriteString("yes\n") // the command may be gone
		screen, _ := io.ReadAll(terminal)    // a closed terminal is an error on Linux
		_ = cmd.Wait()
		w.must(terminal.Close())
		if w.partitions("@t") != partitions || bytes.Contains(screen, []byte("that are not held?")) != (redirected == "") {
			t.Errorf("with %q redirected: %d partitions:\n%s", redirected, w.partitions("@t"), screen)
		}
	}
}

func TestRefusalsOfFlagsAndClusters(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.contract(`topics: {"@t": {}}`)
	for flags, why := range map[string]string{
		"--fail-on warn": "--fail-on takes", "--format xml": "--format takes", "--report xml=" + w.path("r"): "--report takes", "--report json": "--report takes",
	} {
		w.run("lint " + flags).exits(2).says(why)
	}
	w.contract("cluster: {id: other}\n" + `topics: {"@t": {}}`)
	w.run("snapshot").exits(1)
}

func TestGrowthIsNotProvedWhileItsReadersCannotBeListed(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.contract(`topics: {"@t": {partitions: 2}}`)
	w.deny(kmsg.ListGroups, kerr.ClusterAuthorizationFailed)
	w.run("apply --yes --timeout 1s --wait 1s").finding("unknown group/unassigned")
}

func TestADraftSparesAFileThatAppearedMeanwhile(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.rehearse("--write", "sh", "-c", `"$0" as-app "create t 1 1" && echo mine > "$1"`, w.self(), w.path("topicguard.yaml")).exits(1)
	w.drafted("mine\n")
}
