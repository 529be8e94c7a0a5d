package test

import (
	"encoding/json"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/test/testenv"
)

// rehearsal is a world with no broker: rehearse brings its own.
func rehearsal(t *testing.T) *world {
	w := &world{TB: t, prefix: "@", dir: t.TempDir()}
	w.env = map[string]string{"TOPICGUARD_FILE": w.path("topicguard.yaml")}
	return w
}

func (w *world) rehearse(flags string, command ...string) result {
	w.Helper()
	copied := w.path("report.json")
	r := w.runArgs(w.Context(), nil, slices.Concat([]string{"rehearse", "--format", "text", "--report", "json=" + copied}, strings.Fields(flags), []string{"--"}, command)...)
	if data, _ := os.ReadFile(copied); len(data) > 0 {
		w.must(json.Unmarshal(data, &r.Report))
		r.checkAdvice()
	}
	return r
}

func (w *world) self() string {
	path, err := os.Executable()
	w.must(err)
	return path
}

// acts rehearses the test binary, which takes the steps.
func (w *world) acts(flags string, steps ...string) result {
	w.Helper()
	return w.rehearse(flags, append([]string{w.self(), "as-app"}, steps...)...)
}

// drafted asserts the contract file's text; "" for no file.
func (w *world) drafted(want string) {
	w.Helper()
	if got, _ := os.ReadFile(w.path("topicguard.yaml")); string(got) != want {
		w.Fatalf("want the contract\n%s\ngot\n%s", want, got)
	}
}

func (w *world) springApp(flags ...string) []string {
	if !testenv.WantsSpring() {
		w.Skip("needs Java and Maven: set TEST_SPRING")
	}
	cleanups = append(cleanups, testenv.RemoveSpringApp)
	args, err := testenv.SpringApp()
	w.must(err)
	return append(args, flags...)
}

func TestRehearseDraftsASpringAppAndNoticesAChangedBean(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	if r := w.rehearse("--write", w.springApp("--shop.replicas=3")...).exits(0); strings.Contains(r.stdout, "ERROR") {
		t.Fatalf("the embedded broker upset the app: %s", r)
	}
	w.drafted(`version: 1

profiles:
  standard:
    partitions: 3
    replicas: 3
    config:
      retention.bytes: 8MiB
      retention.ms: 7d
      segment.bytes: 4MiB

topics:
  customers:
    partitions: 6
    replicas: 3
    config:
      cleanup.policy: compact
  orders: {profile: standard}
  payments: {profile: standard}

groups:
  billing:
    topics: [orders]
`)
	w.run("lint").exits(0)
	w.rehearse("", w.springApp("--shop.replicas=3")...).exits(0)
	w.rehearse("", w.springApp("--shop.replicas=3", "--shop.retention=3d")...).exits(1).finds("error rehearse/differs orders retention.ms")
}

func TestRehearseRecordsASpringOwnerThatStartsAfterItsConsumer(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract("topics: {orders: {partitions: 3, replicas: 1, config: {retention.ms: 7d, retention.bytes: 8MiB, segment.bytes: 4MiB}}}")
	script := []string{"sh", "-c", `"$0" as-app "autocreate orders" && exec "$@"`, w.self()}
	w.rehearse("--topic orders", append(script, w.springApp("--shop.consumer=false")...)...).exits(0)
}

func TestRaceCatchesKafkaAdmin(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	delete(w.env, "TOPICGUARD_FILE")
	var want []string
	for _, lost := range []string{
		"customers partitions", "customers cleanup.policy", "orders partitions", "orders retention.bytes", "orders segment.bytes",
		"payments partitions", "payments retention.bytes", "payments segment.bytes",
	} {
		want = append(want, "error rehearse/race "+lost)
	}
	w.rehearse("--race", w.springApp("--shop.consumer=false")...).exits(1).finds(want...)
}

func TestApplyIsRecordedWholeAndRecoversFromTheRace(t *testing.T) {
	w := rehearsal(t)
	t.Setenv("TEST_AS_COMMAND", "1")
	w.contract(`cluster: {id: production}
topics:
  orders: {partitions: 3, replicas: 3, config: {retention.ms: 7d, min.insync.replicas: 2}}
  state: {partitions: 2, config: {cleanup.policy: compact}}`)
	apply := []string{w.self(), "apply", "--yes", "-f", w.path("topicguard.yaml")}
	w.rehearse("", apply...).exits(0).finds()
	w.rehearse("--race", apply...).exits(0).finds().says("2 creation races lost")
	w.contract(`topics: {orders: {partitions: 3, replicas: 3, config: {retention.ms: 1d}}}`)
	w.rehearse("--race", w.self(), "as-app", "ensure "+w.dir).exits(0).finds()
}

func TestRace(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	delete(w.env, "TOPICGUARD_FILE")
	const declare = "declare t 3 1 retention.ms=1000 segment.ms=604800000"
	w.acts("--race", declare).exits(1).finds("error rehearse/race t partitions", "error rehearse/race t retention.ms")
	w.acts("--race", "autocreate t", declare, "grow t 3").exits(1).finds("error rehearse/race t retention.ms")
	w.acts("--race", declare, "grow t 3", "set t retention.ms=1000", "replace t segment.ms=604800000").exits(1).finds("error rehearse/race t retention.ms")
	w.acts("--race", declare, "grow t 3", "set t retention.ms=1000").exits(0)
	w.acts("--race", "validate t 3 1", "heartbeat g t").exits(3).says("no race took place")
}

func TestRehearseRecordsEveryWayToDeclareAndRead(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	steps := []string{
		"validate dry 1 1", "create scratch 1 1", "delete scratch", "set absent retention.ms=1",
		"autocreate late", "declare late 1 3 cleanup.policy=delete",
		"create grown -1 -1 segment.ms=1000", "grow grown 4", "set grown retention.ms=60000",
		"create replaced 1 1 segment.ms=1000", "replace replaced retention.bytes=1024",
		"join classic theirs", "heartbeat named late", "heartbeat pattern /gr.*|rep.*|lat", "commit flink grown",
	}
	w.acts("--write --owner shop", steps...).exits(0)
	w.drafted(`version: 1

topics:
  grown:
    owner: shop
    partitions: 4
    config:
      retention.ms: 1m
      segment.ms: 1s
  late:
    owner: shop
    partitions: 1
    replicas: 3
    config:
      cleanup.policy: delete
  replaced:
    owner: shop
    partitions: 1
    replicas: 1
    config:
      retention.bytes: 1KiB

groups:
  classic:
    owner: shop
    topics: [theirs]
  flink:
    owner: shop
    topics: [grown]
    expect: offsets
  named:
    owner: shop
    topics: [late]
  pattern:
    owner: shop
    topics: [grown, replaced]
`)
	w.run("lint").exits(0)
	w.acts("--owner shop", steps...).exits(0).finds()
}

func TestRehearseComparesInBothDirections(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract(`topics:
  same: {config: {cleanup.policy: [compact, delete], min.cleanable.dirty.ratio: 0.50}}
  other: {partitions: 2, replicas: 3, config: {retention.ms: 7d, segment.ms: 1h}}
  forgotten:
groups:
  reader: {topics: [same, forgotten]}
  gone: {topics: [same]}
  batch: {topics: [same], expect: optional}
  committer: {topics: [same]}`)
	w.acts("", "create same 9 1 cleanup.policy=delete,compact min.cleanable.dirty.ratio=.5", "create other 3 -1 segment.ms=1 flush.ms=1", "create extra 1 1",
		"join reader same other", "heartbeat stranger same", "commit committer same").exits(1).finds(
		"error rehearse/differs forgotten", "error rehearse/differs extra",
		"error rehearse/differs other partitions", "error rehearse/differs other replicas",
		"error rehearse/differs other retention.ms", "error rehearse/differs other segment.ms", "error rehearse/differs other flush.ms",
		"error rehearse/differs reader forgotten", "error rehearse/differs reader other",
		"error rehearse/differs gone", "error rehearse/differs stranger", "error rehearse/differs committer")
}

func TestRehearseHonoursScopeAndWaivers(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract(`topics:
  mine: {owner: me, partitions: 2}
  theirs: {owner: them, partitions: 3}
groups:
  reader: {owner: me, topics: [theirs]}
  their-reader: {owner: them, topics: [mine]}
waivers: [{rule: rehearse/differs, topic: "*-changelog", reason: Streams makes it}]
environments: {prod: {prefix: {topics: prod.}}}`)
	w.acts("--owner me", "create mine 2 1", "create a-changelog 1 1", "join reader theirs").exits(0).finding("waived rehearse/differs a-changelog")
	w.acts("--owner me --env prod", "create prod.mine 2 1", "join reader prod.theirs").exits(0)
	w.acts("--owner me", "create mine 2 1", "create theirs 3 1", "create extra 1 1", "join reader theirs", "join their-reader mine").exits(1).
		finds("error rehearse/differs theirs", "error rehearse/differs extra", "error rehearse/differs their-reader")
	w.acts("--owner me --topic mine", "create mine 2 1", "create extra 1 1").exits(0)
	w.acts("--owner me --topic mine", "create mine 2 1", "heartbeat reader mine").exits(1).finds("error rehearse/differs reader mine")
}

func TestWhatRehearseCannotSeeIsUnknown(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract("topics: {t: {partitions: 2}}\nwaivers: [{rule: rehearse, reason: all}]")
	w.acts("").exits(3).says("declared no topic and used no group")
	w.acts("--timeout 100ms", "stay").exits(3).says("declared nothing for 100ms")
	w.contract("topics: {t: {partitions: 2}}")
	w.acts("", "autocreate t", "grow t 2").exits(3).finds("unknown rehearse/differs t")
	w.acts("", "create t 2 1", "lookup g absent").exits(3).finds("unknown rehearse/differs g")
	w.contract("topics: {t: }\ngroups: {flink: {topics: [t], expect: offsets}}")
	w.acts("", "create t 2 1").exits(3).finds("unknown rehearse/differs flink")
}

func TestRehearsePassesOnTheAppsFailureAndWritesNoDraft(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	r := w.acts("--write", "create t 1 1", "exit 7").exits(7).finds("unknown rehearse/differs")
	if r.CommandExit == nil || *r.CommandExit != 7 {
		t.Fatal(r)
	}
	w.acts("--write").exits(3)
	w.acts("--write", "create t 1 1 retention.ms=7d").exits(1).says("Kafka would refuse")
	w.acts("--write", "create t 1 1", "create t 2 1").exits(1).says("twice")
	w.acts("--write", "create a.b 1 1", "create a_b 1 1").exits(1).says("INVALID_TOPIC_EXCEPTION")
	w.drafted("")
}

func TestRehearseRefuses(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	for _, flags := range []string{"", "--write --race", "--write --topic t", "--write -f -", "--write -f " + w.dir, "--write -f " + w.path("no/file.yaml")} {
		w.acts(flags, "exit 7").exits(2)
	}
	w.contract("topics: {t: }")
	for _, flags := range []string{"--owner nobody", "--only rehearse/race", "--idle 0s"} {
		w.acts(flags, "exit 7").exits(2)
	}
	w.run("rehearse true").exits(2).says("two dashes")
	w.rehearse("", w.path("no-such-app")).exits(2).says("starting the app")

	w.env["TOPICGUARD_YES"] = "true"
	w.acts("--write", "exit 7").exits(1).says("--yes")
	w.acts("--write --yes").exits(3)
	w.drafted("version: 1\ntopics: {t: }")
	w.acts("--write --yes", "create new -1 -1").exits(0)
	w.drafted("version: 1\n\ntopics:\n  new: {}\n")
}

func TestRehearseStopsAnIdleAppAndItsChildren(t *testing.T) {
	sideBySide(t)
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	w := rehearsal(t)
	w.contract("topics: {t: }")
	// The child holds a port, which shows whether it lives.
	addr := testenv.FreeAddr()
	const script = `echo mine; KAFKA_BROKERS= "$0" as-app "listen $1" "broker {broker}" "create t 1 1" stay & wait`
	r := w.rehearse("--idle 200ms", "sh", "-c", script, w.self(), addr).exits(0)
	if r.CommandExit != nil || r.stdout != "mine\n" {
		t.Fatal(r)
	}
	w.eventually("the child is gone", func() bool {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		return err != nil || conn.Close() != nil
	})
}
