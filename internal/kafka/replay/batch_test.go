package replay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var codecs = []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}

func compressed(t testing.TB, codec kgo.CompressionCodec, plain []byte) ([]byte, int16) {
	c, err := kgo.DefaultCompressor(codec)
	if err != nil {
		t.Fatal(err)
	} else if c == nil {
		return plain, 0
	}
	data, kind := c.Compress(new(bytes.Buffer), plain)
	return data, int16(kind)
}

// sealed returns a batch at offset 0 with the right length and checksum.
func sealed(attributes int16, count int32, records []byte) []byte {
	data := (&kmsg.RecordBatch{Magic: 2, Attributes: attributes, LastOffsetDelta: count - 1, NumRecords: count, Records: records}).AppendTo(nil)
	binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-lengthAt-4))
	binary.BigEndian.PutUint32(data[checkedFrom-4:], crc32.Checksum(data[checkedFrom:], castagnoli))
	return data
}

func encoded(values ...[]byte) (data []byte) {
	for i, value := range values {
		data = append(data, onWire(kmsg.Record{OffsetDelta: int32(i), Key: []byte("k"), Value: value})...)
	}
	return data
}

// delivered reads one answer up to offset 100, and holds it to what sinks rely on.
func delivered(t *testing.T, answer []byte) (values [][]byte, err error) {
	next := int64(0)
	c := (&Log{latest: []int64{0}}).cursor(0, nil, 0, 100, func(int32) Sink {
		return Sink{Record: func(r *Record) error {
			if r.Offset < next || r.Offset >= 100 {
				t.Errorf("offset %d came where %d was due", r.Offset, next)
			}
			next, values = r.Offset+1, append(values, bytes.Clone(r.Value))
			return nil
		}}
	})
	if err = c.read(t.Context(), &kmsg.FetchResponseTopicPartition{RecordBatches: answer}); c.position < next || c.position > 100 {
		t.Errorf("the position is %d after offset %d", c.position, next-1)
	}
	return values, err
}

func FuzzBatch(f *testing.F) {
	for _, codec := range codecs {
		records, attributes := compressed(f, codec, encoded([]byte("a"), nil, []byte{}))
		f.Add(attributes, int32(3), records)
	}
	f.Add(int16(control|transactional), int32(1), encoded(nil))
	f.Add(int16(0), int32(1), encoded(nil, nil))
	f.Add(int16(0), int32(-1), encoded(nil))
	f.Add(int16(0), int32(0), sealed(0, 1, encoded(nil)))
	f.Fuzz(func(t *testing.T, attributes int16, count int32, records []byte) {
		_, _ = delivered(t, records)
		if values, err := delivered(t, sealed(attributes, count, records)); err == nil && len(values) > int(max(count, 0)) {
			t.Errorf("%d records from a batch of %d", len(values), count)
		}
	})
}

func FuzzDamageGivesNoWrongRecord(f *testing.F) {
	for i := range codecs {
		f.Add(uint8(i), []byte("value"), uint16(16+15*i))
	}
	f.Fuzz(func(t *testing.T, codec uint8, value []byte, at uint16) {
		records, attributes := compressed(t, codecs[int(codec)%len(codecs)], encoded(append([]byte{}, value...), nil))
		batch := sealed(attributes, 2, records)
		if got, err := delivered(t, batch); err != nil || len(got) != 2 || got[0] == nil || !bytes.Equal(got[0], value) || got[1] != nil {
			t.Fatalf("%q came back as %q, %v", value, got, err)
		}
		place := magicAt + int(at)%(len(batch)-magicAt)
		if got, err := delivered(t, batch[:place]); err != nil || got != nil {
			t.Errorf("cut at %d: %q, %v", place, got, err)
		}
		batch[place] ^= 1
		if got, err := delivered(t, batch); err == nil || got != nil {
			t.Errorf("damaged at %d: %q, %v", place, got, err)
		}
	})
}

func TestABatchWithAWrongCountIsRefused(t *testing.T) {
	for _, count := range []int32{-1, 1, 3} {
		if _, err := delivered(t, sealed(0, count, encoded(nil, nil))); err == nil {
			t.Errorf("two records pass for %d", count)
		}
	}
}

func TestABatchPastTheLimitIsRefused(t *testing.T) {
	if _, err := delivered(t, sealed(int16(kgo.CodecSnappy), 1, binary.AppendUvarint(nil, 256<<20+1))); !errors.Is(err, errBatchSize) {
		t.Errorf("a batch that states its size: %v", err)
	}
	const limit = 16 << 20 // each codec is tried at a size that costs less
	for _, codec := range codecs[1:] {
		for size, want := range map[int]error{limit: nil, limit + 1: errBatchSize} {
			var r batchReader
			r.decompressor, _ = boundedDecompressor(limit, &r)
			records, attributes := compressed(t, codec, make([]byte, size))
			if _, err := r.decompress(&kmsg.RecordBatch{Attributes: attributes, NumRecords: 1, Records: records}); !errors.Is(err, want) {
				t.Errorf("codec %d, %d bytes: %v", attributes, size, err)
			}
		}
	}
}

func TestMalformedBatchesAreRefused(t *testing.T) {
	old, short := sealed(0, 1, encoded(nil)), sealed(0, 0, nil)[:magicAt+2]
	old[magicAt] = 1
	binary.BigEndian.PutUint32(short[lengthAt:], uint32(len(short)-lengthAt-4))
	for name, batch := range map[string][]byte{
		"an old format":     old,
		"a short header":    short,
		"an endless length": sealed(0, 1, bytes.Repeat([]byte{0xff}, 12)),
		"a negative length": sealed(0, 1, binary.AppendVarint(nil, -9)),
		"a length too long": sealed(0, 1, binary.AppendVarint(nil, 9999)),
		"a record of none":  sealed(0, 1, []byte{0}),
	} {
		if got, err := delivered(t, batch); err == nil || got != nil {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}
