// Package partitioner places keys as Kafka's clients do.
package partitioner

import (
	"cmp"
	"hash/crc32"
	"hash/fnv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Partitioner is the default placement of some clients.
type Partitioner struct {
	Name    string
	Clients string
	Place   func(key []byte, partitions int) int32
}

// All has the partitioners that a contract can name.
var All = []Partitioner{
	{"murmur2", "Java, franz-go", func(key []byte, n int) int32 { return int32(murmur2.Partition(&kgo.Record{Key: key}, n)) }},
	{"crc32", "librdkafka", func(key []byte, n int) int32 { return int32(crc32.ChecksumIEEE(key) % uint32(n)) }},
	{"fnv1a", "sarama", func(key []byte, n int) int32 { return int32(kgo.SaramaCompatHasher(fnv1a)(key, n)) }},
}

// murmur2 keeps state only for null keys, which are never placed here.
var murmur2 = kgo.StickyKeyPartitioner(nil).ForTopic("")

func fnv1a(key []byte) uint32 {
	h := fnv.New32a()
	h.Write(key)
	return h.Sum32()
}

// Named returns a partitioner, or nil.
func Named(name string) *Partitioner {
	for i := range All {
		if All[i].Name == name {
			return &All[i]
		}
	}
	return nil
}

// OrDefault returns the partitioner to write with: the named one, or else murmur2.
func OrDefault(name string) *Partitioner { return cmp.Or(Named(name), &All[0]) }
