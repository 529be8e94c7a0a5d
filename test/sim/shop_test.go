package sim

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/kafka/embedded"
)

// A shop is the topic t, its producers, and the group g, whose member must get every record.
type shop struct {
	*world
	sent     int
	member   *member
	commits  bool // the member uses assign(), and only commits
	open     *kgo.Client
	behind   []string // the records of the open transaction
	outage   atomic.Bool
	mu       sync.Mutex
	expected []string // what was acknowledged and committed
	got      map[string]bool
}

func newShop(w *world) *shop {
	s := &shop{world: w, got: map[string]bool{}, commits: w.oneIn(4)}
	w.create("t", 1+w.Int32N(3), "min.insync.replicas="+pick(w, "1", "2"))
	w.kafka.SetReplicas("t", 2)
	w.kafka.Tap(s.shrinkISR)
	return s
}

func (s *shop) records(n int) (records []*kgo.Record, values []string) {
	for range n {
		s.sent++
		values = append(values, fmt.Sprint(s.sent))
		records = append(records, &kgo.Record{Topic: "t", Partition: s.Int32N(int32(s.partitions("t"))), Value: fmt.Append(nil, s.sent)})
	}
	return records, values
}

func (s *shop) expect(values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected = append(s.expected, values...)
}

// unread returns the records that the group has not been given.
func (s *shop) unread() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.expected), func(value string) bool { return s.got[value] })
}

func (s *shop) send(n int) {
	records, values := s.records(n)
	s.note("send %v", values)
	s.must(s.produce(records...))
	s.expect(values)
}

// sendToEach is a producer with acks=all that writes one record to every partition.
func (s *shop) sendToEach() error {
	records, values := s.records(s.partitions("t"))
	for p, r := range records {
		r.Partition = int32(p)
	}
	s.note("send %v, one to each partition", values)
	s.expect(values)
	return s.produce(records...)
}

func (s *shop) begin(n int) {
	records, values := s.records(n)
	s.note("begin a transaction with %v", values)
	s.open = s.client(kgo.TransactionalID(fmt.Sprint("tx", s.sent)), kgo.TransactionTimeout(15*time.Minute), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	s.must(s.open.BeginTransaction())
	s.must(s.open.ProduceSync(context.Background(), records...).FirstErr())
	s.behind = values
}

func (s *shop) end(commit bool) {
	s.note("end the transaction: commit is %v", commit)
	s.must(s.open.EndTransaction(context.Background(), kgo.TransactionEndTry(commit)))
	if commit {
		s.expect(s.behind)
	}
	s.open.Close()
	s.open = nil
}

// expire is retention that takes every record.
func (s *shop) expire() {
	s.note("retention empties the topic")
	for p := range int32(s.partitions("t")) {
		s.must(s.kafka.DeleteRecords("t", p, -1))
	}
}

// commitAhead gives the group an offset from another cluster.
func (s *shop) commitAhead() {
	s.note("commit 900 on partition 0")
	s.must(s.admin.CommitAllOffsets(context.Background(), "g", kadm.Offsets{"t": {0: {Topic: "t", At: 900, LeaderEpoch: -1}}}))
}

// stopFollower imitates a broker that is down. kfake has no replication, so this applies Kafka's rule for acks=all itself.
func (s *shop) stopFollower() {
	s.note("the follower stops")
	s.outage.Store(true)
	if *s.kafka.TopicInfo("t").Configs["min.insync.replicas"] == "2" {
		s.kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1})
	}
}

func (s *shop) shrinkISR() embedded.Tap {
	return func(kmsg.Request) func(kmsg.Response) {
		return func(resp kmsg.Response) {
			meta, ok := resp.(*kmsg.MetadataResponse)
			if !ok || !s.outage.Load() {
				return
			}
			for _, t := range meta.Topics {
				for i, p := range t.Partitions {
					t.Partitions[i].ISR = p.ISR[:1]
				}
			}
		}
	}
}
