package topicguard

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/partitioner"
)

// Partitioner returns one for [kgo.RecordPartitioner]. It places the keys of each
// state topic as the contract declares, and other records as [kgo.StickyKeyPartitioner] does.
func (c *Contract) Partitioner() kgo.Partitioner { return declared{c.c} }

type declared struct{ c *contract.Contract }

func (d declared) ForTopic(name string) kgo.TopicPartitioner {
	t := d.c.Topic(name)
	if t == nil || t.State == nil {
		return kgo.StickyKeyPartitioner(nil).ForTopic(name)
	}
	place := partitioner.OrDefault(t.State.Key.Partitioner).Place
	return kgo.StickyKeyPartitioner(func(key []byte, n int) int { return int(place(key, n)) }).ForTopic(name)
}

// A placement compares a client's partitioner with the contract's. A record cannot
// overrule its client's partitioner, so that is asked before the record is sent.
type placement struct {
	client   kgo.TopicPartitioner
	contract *partitioner.Partitioner
}

// manyPartitions shows a difference that today's count hides, and that growing the topic would bring out.
const manyPartitions = 1009

func newPlacement(client *kgo.Client, t *contract.Topic, partitions int) (placement, error) {
	own := client.OptValue(kgo.RecordPartitioner).(kgo.Partitioner)
	p := placement{own.ForTopic(t.Name), partitioner.OrDefault(t.State.Key.Partitioner)}
	for i := range 16 {
		if !p.agree(&kgo.Record{Topic: t.Name, Key: fmt.Append(nil, "sample-", i)}, partitions) {
			return p, fmt.Errorf("topicguard: the client does not place the keys of %s by %s; give it kgo.RecordPartitioner(contract.Partitioner()), "+
				"or correct key.partitioner", t.Name, p.contract.Name)
		}
	}
	return p, nil
}

func (p placement) agree(r *kgo.Record, partitions int) bool {
	same := func(n int) bool { return p.pick(r, n) == int(p.contract.Place(r.Key, n)) }
	return p.client.RequiresConsistency(r) && same(partitions) && same(manyPartitions)
}

func (p placement) pick(r *kgo.Record, n int) int {
	// franz-go's default is of this kind, and panics in Partition.
	if byBackup, ok := p.client.(kgo.TopicBackupPartitioner); ok {
		return byBackup.PartitionByBackup(r, n, &idle{n})
	}
	return p.client.Partition(r, n)
}

// idle lists partitions for which nothing is buffered.
type idle struct{ left int }

func (i *idle) Next() (int, int64) { i.left--; return i.left, 0 }
func (i *idle) Rem() int           { return i.left }
