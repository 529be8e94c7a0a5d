package sim

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestCheck(t *testing.T) {
	simulate(t, 60, func(w *world) outcome {
		w.create("t", 3, "cleanup.policy=compact")
		w.must(w.produce(&kgo.Record{Topic: "t", Partition: 1, Key: []byte("a"), Value: []byte("1")}))
		w.client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"))
		time.Sleep(10 * time.Second)
		if states := rebuilds(w.read("t")); len(states) != 1 || states[0]["a"] != "1" {
			w.Fatal(states)
		}
		w.contract("topics: {t: {partitions: 3}}\ngroups: {g: {topics: [t]}}")
		w.run("drill t --value-format string")
		e := w.anyEvent("t", 8)
		r := w.runDuring("check", e)
		if (e == nil || e.harmless) && r.outcome() == failed {
			w.Fatal("a healthy world failed")
		}
		return r.outcome()
	})
}
