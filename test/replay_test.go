package test

import (
	"fmt"
	"io"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// begin starts a transaction with some records in it.
func (w *world) begin(id string, specs ...string) *kgo.Client {
	w.Helper()
	cl := w.producer(kgo.TransactionalID(w.name("@"+id)), kgo.TransactionTimeout(5*time.Minute))
	w.must(cl.BeginTransaction())
	var records []*kgo.Record
	for _, spec := range specs {
		records = append(records, w.record("@s", spec))
	}
	w.must(cl.ProduceSync(w.Context(), records...).FirstErr())
	return cl
}

// With an hour of patience, a replay that waited for silence would never return.
const patient = "--timeout 1h"

func TestReplayEndsOnMarkersAndAbortedData(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(1)
		w.state("")
		first, second := w.begin("1", "a=1"), w.begin("2", "b=1", "a=∅")
		w.must(first.EndTransaction(w.Context(), kgo.TryCommit))
		w.must(second.EndTransaction(w.Context(), kgo.TryAbort))
		w.drill(patient).exits(0).causes().counts(1, 0, 1)
		// The same producer, committing after its abort.
		w.must(second.BeginTransaction())
		w.must(second.ProduceSync(w.Context(), w.record("@s", "c=1")).FirstErr())
		w.must(second.EndTransaction(w.Context(), kgo.TryCommit))
		w.drill(patient).exits(0).counts(2, 0, 2)
	})
}

func TestReplayWaitsForAnOpenTransaction(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(1)
		w.state("")
		open := w.begin("1", "a=1")
		w.put("b=1")
		w.drill("--timeout 1s").exits(3).says("open transaction")
		time.AfterFunc(300*time.Millisecond, func() { _ = open.EndTransaction(w.Context(), kgo.TryCommit) })
		w.drill(patient).exits(0).counts(2, 0, 2)
	})
}

func TestReplayEndsOnEmptyPartitions(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(3, "cleanup.policy=compact,delete")
		w.state("")
		w.put("x=1", "x=1", "x=1", "x=1", "x=1", "p2:a=1")
		w.trim(5)
		w.drill(patient+" --skip state").exits(0).counts(1, 0, 1).says(`"end_offsets": { "0": 5, "1": 0, "2": 1 }`)
	})
}

func TestReplayCrossesWhatTheCleanerLeft(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(1, eagerCleaning...)
		w.state("")
		w.put("a=1", "b=1", "a=2", "c=1", "c=∅")
		w.put("b=∅") // an idempotent producer's last batch stays, empty
		w.clean()
		w.state("source: {url: truth.csv}")
		w.write("truth.csv", "key,value\na,2\nroll,0\n")
		if r := w.drill(patient).exits(0); r.Drills[0].Records >= r.Drills[0].EndOffsets[0]-4 {
			w.Fatalf("the log has no gaps: %s", r)
		}
	})
}

func TestEveryCompressionIsRead(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(1)
		w.state("")
		for i, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
			var records []*kgo.Record
			for n := range 30_000 { // enough for a batch to be cut at the end of a fetch
				records = append(records, w.record("@s", fmt.Sprintf(`%d-%d={"padding":"%064d"}`, i, n, n)))
			}
			w.must(w.producer(kgo.ProducerBatchCompression(codec)).ProduceSync(w.Context(), records...).FirstErr())
		}
		w.drill("").exits(0).counts(150_000, 0, 150_000)
	})
}

func TestAKeyThatTheCleanerMovesPastTheEndIsNotMissing(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(1, eagerCleaning[:2:2]...)
		w.put("a=1", "b=1")
		w.state(statedFormats)
		var once sync.Once
		w.drill(patient+" --source "+w.write("truth.csv", "key,value\na,2\nb,1\nroll,0\n"), tap(func(key kmsg.Key, _ []byte) error {
			if key == kmsg.Fetch {
				once.Do(func() {
					w.put("a=2", "z=1", "z=∅")
					w.alter("@s", "delete.retention.ms=100")
					w.clean()
				})
			}
			return nil
		}).option()).exits(0).causes()
	})
}

func TestAReplayThatCannotFinishIsUnknown(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(1)
		w.put("a=1")
		w.state(statedFormats, "waivers: [{rule: drill, reason: none}]")
		for _, fault := range []error{errSwallow, io.ErrClosedPipe} {
			w.drill("--timeout 1s --export "+w.path("state.jsonl"), tap(func(key kmsg.Key, _ []byte) error {
				if key == kmsg.Fetch {
					return fault
				}
				return nil
			}).option()).exits(3).says("partition 0 stalled at offset 0")
		}
		if files, _ := os.ReadDir(w.dir); len(files) != 1 {
			w.Errorf("left behind: %v", files)
		}
		var once sync.Once
		w.drill("", tap(func(key kmsg.Key, _ []byte) error {
			if key == kmsg.Fetch {
				once.Do(func() {
					w.deleteTopics()
					w.eventually("the topic is gone", func() bool { return w.partitions("@s") == 0 })
					w.stateTopic(1)
					w.put("b=1")
				})
			}
			return nil
		}).option()).exits(3).says("re-created")
	})
}

func TestEmptyAnswersAreNotTheEndOfTheLog(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1")
	w.state("")
	w.fake.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		w.fake.KeepControl()
		resp := req.ResponseKind().(*kmsg.FetchResponse)
		resp.Topics = []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{HighWatermark: 1, LastStableOffset: 1}}}}
		return resp, nil, true
	})
	w.drill("--timeout 1s").exits(3).says("sends no records")
}
