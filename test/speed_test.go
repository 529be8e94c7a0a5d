package test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/testenv"
)

// customer is about 200 bytes of JSON.
func customer(id, version int) string {
	return fmt.Sprintf(`{"id":%d,"version":%d,"email":"user%[1]d@example.com","language":"en","active":true,"score":%[3]d.25,`+
		`"notify":{"channels":["sms","push"],"quiet":false},"updatedAt":"2026-10-24T09:%02[4]d:00.123Z","plan":"basic"}`, id, version, id%1000, version%60)
}

// customers fills @s with each key once and then with random updates, and returns each key's last version.
func (w *world) customers(records, keys int) []int32 {
	w.stateTopic(12, "min.cleanable.dirty.ratio=1")
	cl := w.client(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerLinger(50*time.Millisecond), kgo.MaxBufferedRecords(100_000))
	random, versions := rand.New(rand.NewPCG(5, 6)), make([]int32, keys)
	for n := range records {
		id := n
		if n >= keys {
			id = random.IntN(keys)
		}
		versions[id] = int32(n)
		cl.Produce(w.Context(), &kgo.Record{Topic: w.name("@s"), Key: fmt.Appendf(nil, "customer-%d", id), Value: []byte(customer(id, n))}, func(_ *kgo.Record, err error) {
			if err != nil {
				w.Error(err)
			}
		})
	}
	w.must(cl.Flush(w.Context()))
	return versions
}

func (w *world) discard(records int) {
	cl, err := kgo.NewClient(kgo.SeedBrokers(w.addr), kgo.ConsumeTopics(w.name("@s")), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	w.must(err)
	defer cl.Close()
	for records > 0 {
		records -= cl.PollFetches(w.Context()).NumRecords()
	}
}

func (w *world) kcatAndAwk(keys int) {
	out, err := exec.Command("sh", "-c", `kcat -b "$0" -t "$1" -C -e -q -Z -f '%k\t%s\n' -X queued.min.messages=1000000 -X queued.max.messages.kbytes=1048576 |
		LC_ALL=C gawk -F '\t' '{ if ($2 == "NULL") delete state[$1]; else state[$1] = $2 } END { print length(state) }'`, w.addr, w.name("@s")).CombinedOutput()
	if err != nil || strings.TrimSpace(string(out)) != fmt.Sprint(keys) {
		w.Fatalf("kcat and gawk: %v %s", err, out)
	}
}

func timed(fn func()) float64 {
	began := time.Now()
	fn()
	return time.Since(began).Seconds()
}

// BenchmarkReplay runs a drill without a source in turn with a consumer that discards, and with kcat piped to gawk.
func BenchmarkReplay(b *testing.B) {
	const records, keys = 5_000_000, 2_000_000
	for _, version := range testenv.KafkaVersions() {
		b.Run(version, func(b *testing.B) {
			w := realWorld(b, version)
			w.stateTopic(12)
			w.state("")
			empty := w.peakMiB("drill")
			w = realWorld(b, version)
			w.customers(records, keys)
			w.state("")
			w.discard(records) // warms the broker
			var drill, floor, pipe, peak float64
			for b.Loop() {
				floor += timed(func() { w.discard(records) })
				drill += timed(func() { peak = max(peak, w.peakMiB("drill")) })
				pipe += timed(func() { w.kcatAndAwk(keys) })
			}
			b.ReportMetric(drill/float64(b.N), "drill-s")
			b.ReportMetric(drill/floor, "x-discard")
			b.ReportMetric(pipe/drill, "x-faster-than-kcat")
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric((peak-empty)*(1<<20)/keys, "B/key")
			b.ReportMetric(w.peakMiB("drill", "--memory", "128MiB"), "peak-MiB-in-128")
		})
	}
}

// BenchmarkEveryKeyDiffers reports the peak memory of a drill in which all of a million keys are wrong.
func BenchmarkEveryKeyDiffers(b *testing.B) {
	const keys = 1_000_000
	w := fakeWorld(b)
	w.customers(keys, keys)
	db := w.sqlite("db", "create table t (k text primary key, version int)")
	w.exec(db, fmt.Sprintf("with recursive n(i) as (select 0 union all select i+1 from n where i+1 < %d) insert into t select 'customer-'||i, -1 from n", keys))
	w.state(plainSource + fmt.Sprintf(", gates: {mismatches: %d}", keys))
	for b.Loop() {
		b.ReportMetric(w.peakMiB("drill", "--memory", "128MiB", "--settle", "0"), "peak-MiB-in-128")
	}
}
