package test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard"
)

func (w *world) loaded() *topicguard.Contract {
	c, err := topicguard.Load(os.DirFS(w.dir), "topicguard.yaml")
	w.must(err)
	return c
}

func (w *world) writer(opts ...kgo.Opt) (*topicguard.Writer, error) {
	return topicguard.NewWriter(w.Context(), w.client(opts...), w.loaded(), w.name("@s"))
}

func TestAWriterRefusesByCause(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	const template = "key: {template: '{tenant}:{id}', pattern: '[a-z:]*[0-9]*'}"
	for _, c := range []struct{ state, record, cause string }{
		{template, "∅={}", "null-key"},
		{template, "={}", "null-key"},
		{template, "a:={}", "null-key"},
		{template, "a:b:1={}", "ambiguous-key"},
		{template, "A:1={}", "off-pattern"},
		{template, "a1={}", "off-pattern"},
		{template, "a:\xff={}", "undecodable-key"},
		{template, "a:1=∅", "null-value"},
		{template, "a:1=", "false-tombstone"},
		{template, "a:1= null", "false-tombstone"},
		{template, `a:1={"schema":{},"payload":null}`, "false-tombstone"},
		{template, "a:1={", "undecodable-value"},
		{"key: {format: json}", `{"id":null}={}`, "null-key"},
		{"key: {format: int64}", "42={}", "undecodable-key"},
	} {
		w.state(c.state)
		writer, err := w.writer()
		w.must(err)
		r := w.record("@s", c.record)
		if err := writer.Put(w.Context(), r.Key, r.Value); !errors.Is(err, topicguard.ErrRefused) || !maps.Equal(writer.Refusals(), map[string]int64{c.cause: 1}) {
			t.Errorf("%q: %v, %v", c.record, err, writer.Refusals())
		}
		if !strings.HasPrefix(c.record, "a:1=") && writer.Delete(w.Context(), r.Key) == nil {
			t.Errorf("%q was deleted", r.Key)
		}
	}
	w.endsWith(0, "")
}

func TestAWriterBuildsKeys(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	for _, c := range []struct{ spec, parts, want string }{
		{"template: 'u/{a}:{b}.'", "x,1", "u/x:1."},
		{"template: '{a}:{b}'", "x:y,1", ""},
		{"template: '{a}:{b}'", "x:1", ""},
		{"template: '{a}:{b}'", "x,", ""},
		{"format: int32", "258", "\x00\x00\x01\x02"},
		{"format: int32", "4294967296", ""},
		{"format: int32", "1x", ""},
	} {
		w.state("key: {" + c.spec + "}")
		writer, err := w.writer()
		w.must(err)
		if key, err := writer.Key(strings.Split(c.parts, ",")...); string(key) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: %q, %v", c, key, err)
		}
	}
}

func TestAWriterKeepsToTheContractsPartitioner(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.state("key: {partitioner: crc32}")
		if _, err := w.writer(kgo.AllowAutoTopicCreation()); err == nil || w.partitions("@s") != 0 {
			w.Fatal("a missing topic:", err)
		}
		w.stateTopic(12)
		right := kgo.RecordPartitioner(w.loaded().Partitioner())
		for i, opts := range [][]kgo.Opt{
			nil, {kgo.RecordPartitioner(kgo.ManualPartitioner())}, {kgo.RecordPartitioner(kgo.RoundRobinPartitioner())},
			{kgo.RecordPartitioner(kgo.LeastBackupPartitioner())}, {right, kgo.DefaultProduceTopic("other"), kgo.DefaultProduceTopicAlways()},
		} {
			if _, err := w.writer(opts...); err == nil {
				w.Error("client", i, "was accepted")
			}
		}
		writer, err := w.writer(right)
		w.must(err)
		var writers sync.WaitGroup
		for i := range 50 {
			writers.Go(func() {
				if err := writer.Put(w.Context(), fmt.Append(nil, i), []byte("{}")); err != nil {
					w.Error(err)
				}
			})
		}
		writers.Wait()
		w.must(writer.Delete(w.Context(), []byte("7")))
		w.drill("").exits(0).counts(51, 1, 49)

		usual := w.loaded().Partitioner().ForTopic(w.name("@s"))
		writer, err = w.writer(kgo.RecordPartitioner(kgo.StickyKeyPartitioner(func(key []byte, n int) int {
			if string(key) == "foobar" {
				return 0
			}
			return usual.Partition(&kgo.Record{Key: key}, n)
		})))
		w.must(err)
		if err := writer.Delete(w.Context(), []byte("foobar")); writer.Refusals()["wrong-partition"] != 1 {
			w.Error(err)
		}
	})
}

func TestTheLibrarysReplay(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		cl := w.client(kgo.AllowAutoTopicCreation())
		var got [3][]*kgo.Record
		calls := 0 // not guarded, so that the race detector sees calls that overlap
		replay := func(result error, options ...topicguard.Option) (map[int32]int64, error) {
			got, calls = [3][]*kgo.Record{}, 0
			return topicguard.Replay(w.Context(), cl, w.name("@s"), func(r *kgo.Record) error {
				got[r.Partition], calls = append(got[r.Partition], r), calls+1
				return result
			}, options...)
		}
		if _, err := replay(nil); err == nil || w.partitions("@s") != 0 {
			w.Fatal("a missing topic:", err)
		}
		w.stateTopic(3)
		w.put("a=1", "a=", "a=∅", "p1:b=2")
		txn := w.producer(kgo.TransactionalID(w.name("@txn")))
		w.must(txn.BeginTransaction())
		w.must(txn.ProduceSync(w.Context(), w.record("@s", "p1:aborted=1")).FirstErr())
		if next, err := replay(nil, topicguard.Timeout(time.Second)); err == nil || next != nil {
			w.Error("an open transaction:", next, err)
		}
		w.must(txn.EndTransaction(w.Context(), kgo.TryAbort))

		next, err := replay(nil)
		w.must(err)
		if !maps.Equal(next, map[int32]int64{0: 3, 1: 3, 2: 0}) || calls != 4 || string(got[0][0].Value) != "1" || got[0][1].Value == nil || got[0][2].Value != nil {
			w.Error(next, got)
		}
		full := errors.New("the store is full")
		if next, err := replay(full); !errors.Is(err, full) || next != nil || calls != 1 {
			w.Error(next, err, calls)
		}
	})
}

func TestAWriterPlacesKeysByTheRealCountAfterGrowth(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(1)
		w.state("")
		cl := w.client(kgo.MetadataMinAge(5 * time.Second))
		early, err := topicguard.NewWriter(w.Context(), cl, w.loaded(), w.name("@s"))
		w.must(err)
		w.must(early.Delete(w.Context(), []byte("first")))

		putAndDelete := func(writer *topicguard.Writer, prefix string) {
			other := w.client()
			for i := range 30 {
				key := fmt.Append(nil, prefix, i)
				w.must(writer.Put(w.Context(), key, []byte("1")))
				w.must(other.ProduceSync(w.Context(), &kgo.Record{Topic: w.name("@s"), Key: key}).FirstErr())
			}
			w.holds("@s")
		}
		w.contract(`topics: {"@s": {partitions: 6, state: {}}}`)
		_, err = topicguard.Ensure(w.Context(), cl, w.loaded(), topicguard.Allow("key-remap"))
		w.must(err)
		late, err := topicguard.NewWriter(w.Context(), cl, w.loaded(), w.name("@s"))
		w.must(err)
		putAndDelete(late, "late")

		w.grow("@s", 9)
		time.Sleep(time.Second) // for which a writer trusts a count
		putAndDelete(early, "early")
	})
}

func TestAWriterRefusesATopicThatLostTheRaceOfItsCreation(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@s", 1, "cleanup.policy=delete")
		const compact = "config: {cleanup.policy: compact}, "
		for declared, why := range map[string]string{"partitions: 6, " + compact: "the contract says 6", compact: "cleanup.policy", "": "cleanup.policy"} {
			w.contract(`topics: {"@s": {` + declared + `state: {}}}`)
			if _, err := w.writer(); !errors.Is(err, topicguard.ErrRefused) || !strings.Contains(err.Error(), why) {
				w.Errorf("%q: %v", declared, err)
			}
		}
		w.contract(`topics: {"@s": {partitions: 6, ` + compact + `state: {}}}`)
		_, err := topicguard.Ensure(w.Context(), w.client(), w.loaded())
		w.must(err)
		writer, err := w.writer()
		w.must(err)
		w.must(writer.Put(w.Context(), []byte("a"), []byte("1")))
	})
}

func TestAWriterNeedsNoPermissionToReadConfigs(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.state("")
	answer(w, kmsg.DescribeConfigs, func(req *kmsg.DescribeConfigsRequest, _ int32) kmsg.Response {
		denied := kmsg.DescribeConfigsResponseResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: req.Resources[0].ResourceName, ErrorCode: kerr.TopicAuthorizationFailed.Code}
		return &kmsg.DescribeConfigsResponse{Resources: []kmsg.DescribeConfigsResponseResource{denied}}
	})
	writer, err := w.writer()
	w.must(err)
	w.must(writer.Put(w.Context(), []byte("a"), []byte("1")))
}
