package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// bigShop declares and creates topics, with a live group on every tenth.
func (w *world) bigShop(n int) []string {
	topics := w.shop("t", n)
	w.run("apply --yes --timeout 5m").exits(0)
	var groups strings.Builder
	cl := w.client()
	for i := range n / 10 {
		w.joinRaw(cl, fmt.Sprint("@g", i), "consumer", topics[i], []int32{0, 1, 2})
		fmt.Fprintf(&groups, "  %s: {topics: [%s], max_lag: 10}\n", w.name(fmt.Sprint("@g", i)), topics[i])
	}
	w.write("groups.yaml", "groups:\n"+groups.String())
	w.env["TOPICGUARD_FILE"] = w.dir
	return topics
}

func (w *world) countRequests(line string) (total int) {
	r, sent := w.requests(line)
	r.exits(0)
	for _, n := range sent {
		total += n
	}
	return total
}

func TestALargeCheckIsBatched(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.bigShop(5000)
	if n := w.countRequests("check --timeout 5m"); n > 30 {
		t.Errorf("5,000 topics and 500 groups took %d requests", n)
	}
}

// peakMiB runs a command that must pass in a process of its own, and returns its peak resident memory.
func (w *world) peakMiB(args ...string) float64 {
	cmd := w.process(args...)
	cmd.Env = append(cmd.Env, "TEST_STATUS_FILE="+w.path("status"))
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	status, err := os.ReadFile(w.path("status"))
	w.must(err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(peak, &kib)
	w.must(err)
	return kib / 1024
}

// saveStatus leaves Linux's account of this process for peakMiB. The figure that
// wait4 gives will not do: it starts at the size of the parent.
func saveStatus() {
	if file := os.Getenv("TEST_STATUS_FILE"); file != "" {
		status, _ := os.ReadFile("/proc/self/status")
		_ = os.WriteFile(file, status, 0o600) // peakMiB fails without it
	}
}
