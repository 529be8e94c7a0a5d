package writegate

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A Limit is the largest record batch that a topic accepts. The zero Limit is unknown, and leaves it to the broker to refuse.
type Limit struct {
	Key   string // the config that sets it
	Bytes int64
	// compression is the topic's compression.type. The broker judges a batch again after applying it.
	compression string
}

// LimitOf returns a topic's limit.
func LimitOf(t *cluster.Topic) Limit {
	l := Limit{compression: t.Value("compression.type").Value}
	for _, key := range []string{"max.message.bytes", topicconfig.SegmentBytes} {
		size, ok := topicconfig.Int(t.Value(key).Value)
		if ok && (!l.Known() || size < l.Bytes) {
			l.Key, l.Bytes = key, size
		}
	}
	return l
}

// Known reports whether the topic's configs could be read.
func (l Limit) Known() bool { return l.Key != "" }

// TooLarge is the error for a record that the topic would not accept.
type TooLarge struct {
	Limit Limit
	Need  int64 // the limit under which it would
}

func (e TooLarge) Error() string {
	return fmt.Sprintf("a record needs %s bytes, and %s is %s", phrase.Number(e.Need), e.Limit.Key, phrase.Number(e.Limit.Bytes))
}

const (
	batchOverhead = 61
	// These are the most that the lengths and deltas of a record and of a header can take.
	recordOverhead, headerOverhead = 36, 10
)

// sizeAtMost bounds the bytes that a change takes in a batch.
func sizeAtMost(c Change) int64 {
	size := recordOverhead + len(c.Key) + len(c.Value)
	for _, h := range c.Headers {
		size += headerOverhead + len(h.Key) + len(h.Value)
	}
	return int64(size)
}

// Accepts returns a TooLarge if the topic would refuse a change, even compressed and in a batch of its own.
func (l Limit) Accepts(c Change) error {
	if !l.Known() || batchOverhead+sizeAtMost(c) <= l.Bytes {
		return nil
	}
	plain := encode(c)
	size := len(plain)
	if packed, _ := l.Compress(new(bytes.Buffer), plain); packed != nil {
		size = min(size, len(packed))
	}
	if need := int64(batchOverhead + size); need > l.Bytes {
		return TooLarge{l, need}
	}
	return nil
}

// encode returns a change as the first record of a batch.
func encode(c Change) []byte {
	r := kmsg.Record{Key: c.Key, Value: c.Value}
	for _, h := range c.Headers {
		r.Headers = append(r.Headers, kmsg.Header(h))
	}
	r.Length = int32(len(r.AppendTo(nil)) - 1) // a length of 0 takes one byte
	return r.AppendTo(nil)
}

// codecs has the compressors to try, by the topic's compression.type.
var codecs = sync.OnceValue(func() map[string][]kgo.Compressor {
	of := func(codec kgo.CompressionCodec) kgo.Compressor {
		c, _ := kgo.DefaultCompressor(codec) // it fails only on a codec that does not exist
		return c
	}
	snappy, lz4 := of(kgo.SnappyCompression()), of(kgo.Lz4Compression())
	gzip, zstd := of(kgo.GzipCompression()), of(kgo.ZstdCompression())
	// The default levels give up on data that looks random, where Java's still gain.
	bestGzip, bestZstd := of(kgo.GzipCompression().WithLevel(9)), of(kgo.ZstdCompression().WithLevel(4))
	return map[string][]kgo.Compressor{
		"": {snappy, bestGzip, bestZstd}, "producer": {snappy, bestGzip, bestZstd},
		"snappy": {snappy}, "lz4": {lz4}, "gzip": {gzip, bestGzip}, "zstd": {zstd, bestZstd}, "uncompressed": nil,
	}
})

// defaultLimit is Kafka's default for max.message.bytes.
const defaultLimit = 1048588

// Compress makes a Limit a kgo.Compressor. It takes the quickest codec under which the batch fits:
// a record that its producer compressed well can be larger than the limit.
func (l Limit) Compress(dst *bytes.Buffer, src []byte, flags ...kgo.CompressFlag) (packed []byte, codec kgo.CompressionCodecType) {
	room := l.Bytes
	if !l.Known() {
		room = defaultLimit
	}
	for _, compressor := range codecs()[l.compression] {
		dst.Reset()
		packed, codec = compressor.Compress(dst, src, flags...)
		if int64(batchOverhead+min(len(packed), len(src))) <= room {
			break
		}
	}
	return packed, codec
}
