package test

import (
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// mendsConsumer probes a consumer with a fault, and then one without it.
func mendsConsumer(brief, cause, words string, fault func(*kgo.Record) (skip bool)) advice {
	return advice{Follow: func(w *world) {
		w.stateTopic(1)
		w.put("real=1")
		w.probed(w.service(func(store *sync.Map, r *kgo.Record) {
			if !fault(r) {
				honour(store, r)
			}
		}), "gates: {tombstone_p95: 500ms}")
		w.probe("--timeout 2s --rounds 1").exits(1).advises(brief, cause, words)
		w.probed(w.service(honour))
		w.probe("").exits(0).causes()
		w.holds("@s", "real=1")
	}}
}

var _ = addAdvice(adviceTable{
	"probe/step consumer": mendsConsumer("error probe/step @s [0]", "consumer", "remove a key on a null value", func(r *kgo.Record) bool { return r.Value == nil }),
	"probe/slow": mendsConsumer("error probe/slow @s", "", "the consumer's lag", func(r *kgo.Record) bool {
		if r.Value == nil {
			time.Sleep(600 * time.Millisecond)
		}
		return false
	}),
	"probe/step live":      {SameAs: "probe/step resumed"},
	"probe/step bootstrap": {SameAs: "probe/step resumed"},
	"probe/step resumed": {Follow: func(w *world) {
		w.stateTopic(1, "cleanup.policy=delete")
		w.probed("")
		// Retention takes each record before a reader has fetched it.
		retention := tap(func(key kmsg.Key, _ []byte) error {
			if key == kmsg.Fetch {
				return w.fake.DeleteRecords(w.name("@s"), 0, -1)
			}
			return nil
		})
		r := w.probe("", retention.option()).exits(1)
		for _, reader := range []string{"live", "resumed", "bootstrap"} {
			r.advises("error probe/step @s [0]", reader, "cleanup.policy is compact")
		}
		w.alter("@s", "cleanup.policy=compact")
		w.put("real=1")
		w.probe("").exits(0).causes()
		w.holds("@s", "real=1")
	}},
})
