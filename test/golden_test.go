package test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/golden")

// varying matches what differs from run to run, with what stands in for it.
var varying = []struct {
	pattern *regexp.Regexp
	fixed   string
}{
	{regexp.MustCompile(`\d{4}-?\d\d-?\d\d[T ]\d\d:?\d\d(:?\d\d)?(\.\d+)?Z?`), "TIME"},
	{regexp.MustCompile(`until: \d{4}-\d\d-\d\d`), "until: DATE"},
	{regexp.MustCompile(`("\w*seconds(_\w+)?"|"\w+_per_second"): [\d.e-]+`), "$1: 0"},
	{regexp.MustCompile(`\b\d[\d.]*(ms|s)\b`), "DURATION"},
}

// A transcript is the whole output of some commands, as text and as JSON.
type transcript struct {
	*world
	text strings.Builder
}

// golden plays a scenario, and holds its transcript against a file. It has a broker and a folder of its own, so names need no prefix.
func golden(t *testing.T, name string, scenario func(*transcript)) {
	file, err := filepath.Abs(filepath.Join("testdata", "golden", name+".txt"))
	x := &transcript{world: fakeWorld(t)}
	x.must(err)
	x.prefix = ""
	delete(x.env, "TOPICGUARD_FILE")
	t.Chdir(x.dir)
	scenario(x)
	got := x.text.String()
	for _, v := range varying {
		got = v.pattern.ReplaceAllString(got, v.fixed)
	}
	if *update {
		x.must(os.WriteFile(file, []byte(got), 0o600))
	}
	want, err := os.ReadFile(file)
	x.must(err)
	// A duration of another length moves the line breaks.
	if !sameWords(got, string(want)) {
		t.Errorf("the output differs from %s; if that is meant, run with -update and read the diff:\n%s", file, got)
	}
}

func sameWords(a, b string) bool {
	return strings.Join(strings.Fields(a), " ") == strings.Join(strings.Fields(b), " ")
}

func (x *transcript) record(line string) {
	r := x.run(line + " --format text --report json=report.json")
	report, err := os.ReadFile("report.json")
	x.must(err)
	fmt.Fprintf(&x.text, "$ topicguard %s\n%s[exit %d]\n%s\n", line, r.stdout, r.exit, report)
}

func TestTheWholeOutputOfCheckAndApply(t *testing.T) {
	golden(t, "cluster", func(x *transcript) {
		x.create("raced", 1)
		x.create("ledger", 1, "cleanup.policy=compact")
		x.fill("ledger", 5, 0)
		x.commit("billing", "ledger", 2)
		x.contract(`topics:
  raced: {partitions: 3, config: {retention.ms: 30d}}
  ledger: {partitions: 2, config: {cleanup.policy: compact}}
  absent: {}
groups:
  billing: {topics: [ledger], max_lag: 1}`)
		for _, line := range []string{"lint", "check", "plan", "apply --yes"} {
			x.record(line)
		}
	})
}

func TestTheWholeOutputOfADrill(t *testing.T) {
	golden(t, "drill", func(x *transcript) {
		x.stateTopic(2)
		x.putAt("s", time.Now().Add(-time.Minute), "right=1", "stale=1", "differs=1", "split=1", "p1:split=2", "deleted=1", "deleted=∅", "false=null")
		x.rows("db", "right=1", "differs=2", "split=2", "missing=1")
		x.state(plainSource)
		x.record("drill --settle 10ms --show-data --differences differences.jsonl")
		differences, err := os.ReadFile("differences.jsonl")
		x.must(err)
		fmt.Fprintf(&x.text, "$ cat differences.jsonl\n%s\n", differences)
		x.record("drill --settle 10ms --key split")
	})
}

func TestTheWholeOutputOfAProbe(t *testing.T) {
	golden(t, "probe", func(x *transcript) {
		x.stateTopic(1)
		x.probed("")
		x.record("probe s --yes --settle 10ms")
	})
}

func TestTheWholeOutputOfAMigration(t *testing.T) {
	golden(t, "migrate", func(x *transcript) {
		x.migration("", "a,1", "b,2")
		x.put("a=1", "p1:b=2", "unmapped=3")
		step := func(line string) { x.record("migrate " + line + " m --settle 10ms") }
		step("plan")
		x.mapping("a,1", "b,2", "unmapped,3")
		for _, line := range []string{"publish --yes", "cutover", "verify", "status --attest consumers", "retire --yes", "rollback --yes"} {
			step(line)
		}
	})
}
