//go:build unix

package test

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/test/testenv"
)

type watcher struct {
	w    *world
	addr string
	stop func() result
}

func (w *world) watch(flags string, opts ...kgo.Opt) watcher {
	ctx, cancel := context.WithCancel(w.Context())
	addr, done := testenv.FreeAddr(), make(chan result, 1)
	go func() {
		done <- w.runArgs(ctx, opts, words("watch --format text --interval 50ms --listen "+addr+" "+flags)...)
	}()
	return watcher{w, addr, func() result { cancel(); return <-done }}
}

// get returns the status and the body on one line.
func (x watcher) get(path string) string {
	resp, err := http.Get("http://" + x.addr + path)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.Status + " " + string(body)
}

func (x watcher) shows(path, text string) {
	x.w.Helper()
	x.w.eventually(path+" shows "+text, func() bool { return strings.Contains(x.get(path), x.w.name(text)) })
}

const passing = `topicguard_verdict{verdict="pass"} 1`

func TestWatchLogsChangesAndReloads(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1, "segment.ms=86400000")
		w.contract(`topics: {"@t": {owner: "a\"b", config: {segment.ms: 1d}}}`)
		var cut atomic.Bool
		x := w.watch("--timeout 500ms --skip cluster/auto-create", tap(func(kmsg.Key, []byte) error {
			if cut.Load() {
				return io.ErrClosedPipe
			}
			return nil
		}).option())
		x.shows("/metrics", passing)
		x.shows("/readyz", "200")
		w.alter("@t", "segment.ms=5")
		x.shows("/metrics", `topicguard_findings{group="",level="error",owner="a\"b",rule="config/drift",topic="@t"} 1`)
		x.shows("/report", `"verdict": "fail"`)
		cut.Store(true)
		x.shows("/readyz", "503")
		x.shows("/metrics", `topicguard_verdict{verdict="unknown"} 1`)
		x.shows("/healthz", "200")
		cut.Store(false)
		x.shows("/", "segment.ms is 5ms, want 1d")

		w.contract(`topics: {"@t": {partitons: 1}}`)
		x.shows("/metrics", "topicguard_contract_valid 0")
		x.shows("/report", `"verdict": "fail"`)
		w.contract(`topics: {"@t": {config: {segment.ms: 5}}}`)
		x.shows("/metrics", passing)
		log := x.stop().exits(130).stdout
		for _, once := range []string{"error    config/drift", "ended    config/drift", "partitons", "reloaded"} {
			if strings.Count(log, once) != 1 {
				w.Errorf("want %q once in\n%s", once, log)
			}
		}
	})
}

func TestWatchRepairsOnlyWhatIsSafe(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@full", 1)
		w.fill("@full", 1, 0)
		w.contract(`topics: {"@t": {partitions: 2}, "@full": {config: {cleanup.policy: compact}}}`)
		x := w.watch("--repair")
		x.shows("/metrics", "topicguard_repairs_total 1")
		time.Sleep(time.Second)
		if log := x.stop().stdout; w.partitions("@t") != 2 || len(w.overrides("@full")) > 0 || strings.Count(log, "held: set cleanup.policy") != 1 {
			w.Error(log)
		}
	})
}

func TestWatchCanRepairOnlyItsOwnersTopics(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@theirs", 1)
	w.contract(`topics: {"@ours": {owner: order}, "@theirs": {owner: payment, config: {segment.ms: 1d}}}
groups: {"@g": {owner: order, topics: ["@theirs"], expect: optional}}`)
	x := w.watch("--repair --owner order --owned-only")
	x.shows("/metrics", "topicguard_repairs_total 1")
	if log := x.stop().stdout; w.partitions("@ours") != 1 || len(w.overrides("@theirs")) > 0 {
		t.Error(log)
	}
}

func TestWatchSurvivesABrokerRestart(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		w.create("@t", 1)
		w.contract(`topics: {"@t": {}}`)
		x := w.watch("--timeout 1s")
		defer x.stop()
		x.shows("/metrics", passing)
		w.real.Kill()
		x.shows("/metrics", "topicguard_cluster_reachable 0")
		w.must(w.real.Start())
		x.shows("/metrics", passing)
	})
}

// BenchmarkWatch reports the live heap after 10,000 checks over that after 500, while a config and a group's members keep changing.
// At the default interval that is 14 hours.
func BenchmarkWatch(b *testing.B) {
	w := fakeWorld(b)
	topics := w.shop("t", 30)
	w.run("apply --yes").exits(0)
	w.write("groups.yaml", w.name(`groups: {"@g": {topics: ["@t.0"]}}`))
	w.env["TOPICGUARD_FILE"] = w.dir
	for b.Loop() {
		addr := testenv.FreeAddr()
		cmd := w.process("watch", "--interval", "1ms", "--listen", addr)
		cmd.Env = append(cmd.Env, "GOGC=5") // so that the heap is nearly all live
		w.must(cmd.Start())
		x := watcher{w: w, addr: addr}
		heapAfter := func(checks float64) float64 {
			for n := 0; x.metric("topicguard_checks_total") < checks; n++ {
				w.alter(topics[1], fmt.Sprint("segment.ms=", 1+n%2*86399999))
				w.join("@g", topics[0]).Close()
			}
			return x.metric("go_memstats_heap_alloc_bytes")
		}
		early := heapAfter(500)
		b.ReportMetric(heapAfter(10_000)/early, "x-heap")
		b.ReportMetric(x.metric("process_resident_memory_bytes")/(1<<20), "MiB")
		w.must(cmd.Process.Kill())
		_ = cmd.Wait() // it was killed
	}
}

func (x watcher) metric(name string) (value float64) {
	_, rest, _ := strings.Cut(x.get("/metrics"), "\n"+name+" ")
	_, _ = fmt.Sscan(rest, &value) // it is 0 until the first check
	return value
}
