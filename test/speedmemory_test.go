package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/test/testenv"
)

// BenchmarkMemory runs the inputs that are hardest to keep within --memory 128MiB, each at two sizes.
func BenchmarkMemory(b *testing.B) {
	if len(testenv.KafkaVersions()) == 0 {
		b.Skip("needs Apache Kafka: set TEST_KAFKA")
	}
	for _, c := range []struct {
		name    string
		size    int
		prepare func(w *world, size int) (args []string)
	}{
		{"rows-of-one-key", 1_000_000, rowsOfOneKey},
		{"records-of-one-key", 500_000, recordsOfOneKey},
		{"large-values", 500, largeValues},
		{"large-values-that-differ", 500, largeValuesThatDiffer},
	} {
		b.Run(c.name, func(b *testing.B) {
			var peak float64
			seconds := func(size int) float64 {
				w := realWorld(b, testenv.KafkaVersions()[0])
				args := append(c.prepare(w, size), "--memory", "128MiB", "--settle", "0")
				return timed(func() { peak = w.peakMiB(args...) })
			}
			tenth := seconds(c.size / 10)
			b.ReportMetric(seconds(c.size)/tenth, "tenfold-x")
			b.ReportMetric(peak, "MiB")
		})
	}
}

// sendMany writes so many records to @s, which the cleaner leaves alone.
func (w *world) sendMany(count int, record func(n int) (key, value string)) {
	w.stateTopic(3, "min.compaction.lag.ms=3600000")
	cl := w.client()
	for n := range count {
		key, value := record(n)
		cl.Produce(w.Context(), &kgo.Record{Topic: w.name("@s"), Key: []byte(key), Value: []byte(value)}, func(_ *kgo.Record, err error) {
			if err != nil {
				w.Error(err)
			}
		})
	}
	w.must(cl.Flush(w.Context()))
}

func rowsOfOneKey(w *world, rows int) []string {
	w.sendMany(1, func(int) (string, string) { return "hot", `{"v":0}` })
	w.sqlite("db", "create table t (k text, v)",
		fmt.Sprintf("with recursive n(i) as (select 1 union all select i+1 from n where i < %d) insert into t select 'hot', i from n", rows))
	w.state(plainSource + ", gates: {mismatches: 1}")
	return []string{"drill", "--skip", "drill/source"} // which only keeps the exit code at 0
}

func recordsOfOneKey(w *world, records int) []string {
	w.sendMany(records, func(n int) (string, string) { return "first0", fmt.Sprintf(`{"n":%d}`, n) })
	w.create("@new", 4, "cleanup.policy=compact", "retention.ms=-1", "min.compaction.lag.ms=3600000")
	w.redeclare("", "")
	w.mapping("first0,0")
	return []string{"migrate", "plan", "m"}
}

func largeValues(w *world, records int) []string {
	value := `{"v":"` + strings.Repeat("x", 990_000) + `"}`
	w.sendMany(records, func(n int) (string, string) { return fmt.Sprint(n), value })
	delete(w.env, "TOPICGUARD_FILE")
	return []string{"drill", w.name("@s")}
}

func largeValuesThatDiffer(w *world, records int) []string {
	largeValues(w, records)
	w.env["TOPICGUARD_FILE"] = w.path("topicguard.yaml")
	w.sqlite("db", "create table t (k text, v)",
		fmt.Sprintf("with recursive n(i) as (select 0 union all select i+1 from n where i+1 < %d) insert into t select i, hex(zeroblob(495000)) from n", records))
	w.state(fmt.Sprintf("%s, gates: {mismatches: %d}", plainSource, records))
	return []string{"drill"}
}
