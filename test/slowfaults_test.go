package test

import (
	"context"
	"errors"
	"hash/crc32"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/topicguard/topicguard/test/testenv"
)

// These faults go on while the commands run, and only real Kafka can play them.

func needsSignals(onKafka bool) bool { return onKafka && runtime.GOOS != "windows" }

// meanwhile starts work that the round's after step waits for.
func (r *round) meanwhile(work func() error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	r.undo = append(r.undo, func() { r.must(<-done) })
}

func undoAll(r *round) { together(r.undo, func(undo func()) { undo() }) }

// pausedBroker outlasts the broker's session. It wakes up as the leader that it no longer is.
var pausedBroker = fault{
	name: "pause a broker", needs: needsSignals, excused: []int{3},
	once: func(r *round) {
		r.avoid(r.bystander())
		node := r.cluster.Nodes[r.down]
		r.must(node.Pause(true))
		r.meanwhile(func() error {
			time.Sleep(8 * time.Second)
			return node.Pause(false)
		})
	},
	after: undoAll,
	mend:  func(r *round) { r.mend(false) },
}

var rolling atomic.Bool

var rollingRestart = fault{
	name: "restart each broker in turn", needs: needsSignals, excused: []int{3},
	once: func(r *round) {
		rolling.Store(true)
		first := r.random.IntN(3)
		r.meanwhile(func() error {
			defer rolling.Store(false)
			for i := range 3 {
				if err := r.cluster.Nodes[(first+i)%3].Restart(); err != nil {
					return err
				}
				if err := r.awaitInSync(int32(first+i) % 3); err != nil {
					return err
				}
			}
			return nil
		})
	},
	// Slow requests stretch a command over more than the first shutdown.
	fate: func(int, int32, int32) testenv.Fate {
		if rolling.Load() {
			time.Sleep(400 * time.Millisecond)
		}
		return testenv.Pass
	},
	after: undoAll,
	mend:  func(r *round) { r.mend(false) },
}

func (g *rig) awaitInSync(broker int32) error {
	behind := func(t kmsg.MetadataResponseTopic) bool {
		return slices.ContainsFunc(t.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return len(p.ISR) < len(p.Replicas) })
	}
	for range 900 {
		resp, err := askOf[*kmsg.MetadataResponse](g, broker, kmsg.NewPtrMetadataRequest())
		if err == nil && len(resp.Brokers) == 3 && !slices.ContainsFunc(resp.Topics, behind) {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("the replicas did not catch up")
}

// hangingTransaction comes before the last change, so a command that stopped at the stable offset would get the wrong verdict.
var hangingTransaction = fault{
	name: "hang a transaction", needs: needsKafka, excused: []int{3}, lasting: true, early: true,
	before: func(r *round) {
		for _, t := range r.trials {
			r.undo = append(r.undo, r.hang(t.name("@s")))
		}
	},
	after: func(r *round) {
		for _, t := range r.trials {
			if t.subject.name == "drill" || t.subject.name == "publish" {
				t.result.exits(3).says("transaction")
			}
		}
		undoAll(r)
	},
}

// hang starts a transaction in partition 0 that no coordinator knows of, so that none will ever end it.
func (g *rig) hang(topic string) (abort func()) {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 11) // from 12 on, the broker tells the coordinator
	cl := g.client(kgo.MaxVersions(versions))
	producer, epoch, err := cl.ProducerID(g.Context())
	g.must(err)
	leader := cl.Broker(0)
	produce := kmsg.ProduceRequest{TransactionID: new("hanging"), Acks: -1, TimeoutMillis: 15_000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: transactionalBatch(producer, epoch)}}},
	}}
	g.eventually("the transaction has begun", func() bool {
		resp, err := produce.RequestWith(g.Context(), leader)
		return err == nil && resp.Topics[0].Partitions[0].ErrorCode == 0
	})
	return func() { // as kafka-transactions abort does
		resp, err := (&kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{{
			ProducerID: producer, ProducerEpoch: epoch, Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: topic, Partitions: []int32{0}}},
		}}}).RequestWith(context.Background(), leader)
		g.must(err)
		g.must(kerr.ErrorForCode(resp.Markers[0].Topics[0].Partitions[0].ErrorCode))
	}
}

func transactionalBatch(producer int64, epoch int16) []byte {
	const transactional, beforeLength, beforeChecksummed = 0x10, 12, 21
	record := kmsg.Record{Key: []byte("0"), Value: []byte(`{"v":-1}`)}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, Attributes: transactional, FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: producer, ProducerEpoch: epoch, NumRecords: 1, Records: record.AppendTo(nil),
	}
	batch.Length = int32(len(batch.AppendTo(nil)) - beforeLength)
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[beforeChecksummed:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}
