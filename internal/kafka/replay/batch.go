package replay

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The layout of a record batch. franz-go's consumer hides two things in it that
// a drill needs: the position after a batch with nothing to deliver, and the delete horizon.
const (
	lengthAt    = 8
	magicAt     = 16
	checkedFrom = 21 // the checksum covers the rest

	codecBits     = 0x07
	logAppendTime = 0x08
	transactional = 0x10
	control       = 0x20
	hasHorizon    = 0x40
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A batchReader keeps its buffers from one batch to the next.
type batchReader struct {
	decompressor kgo.Decompressor
	plain        []byte
	record       Record
}

func (r *batchReader) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte { return r.plain }
func (*batchReader) PutDecompressBytes([]byte)                                    {}

func (r *batchReader) decompress(b *kmsg.RecordBatch) (_ []byte, err error) {
	codec := kgo.CompressionCodecType(b.Attributes & codecBits)
	if codec == kgo.CodecNone || b.NumRecords == 0 {
		return b.Records, nil
	}
	if r.decompressor == nil {
		if r.decompressor, err = boundedDecompressor(maxBatch, r); err != nil {
			return nil, err
		}
	}
	if r.plain, err = r.decompressor.Decompress(b.Records, codec); errors.Is(err, kgo.ErrMaxDecompress) {
		err = errBatchSize
	}
	return r.plain, err
}

// read delivers the whole batches of one answer. The last may be cut short, and is fetched again.
func (c *cursor) read(ctx context.Context, p *kmsg.FetchResponseTopicPartition) error {
	pending := p.AbortedTransactions
	slices.SortFunc(pending, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborted := map[int64]bool{} // by producer, until its marker
	for data := p.RecordBatches; len(data) > magicAt && c.position < c.end; {
		size := lengthAt + 4 + int(binary.BigEndian.Uint32(data[lengthAt:]))
		if size > len(data) {
			break
		}
		b, err := parseBatch(data[:size])
		if err != nil {
			return c.damaged(err)
		}
		data = data[size:]
		last := b.FirstOffset + int64(b.LastOffsetDelta)
		for ; len(pending) > 0 && pending[0].FirstOffset <= last; pending = pending[1:] {
			aborted[pending[0].ProducerID] = true
		}
		c.log.latest[c.partition] = max(c.log.latest[c.partition], b.MaxTimestamp)
		c.skipTo(min(b.FirstOffset, c.end))
		switch {
		case b.Attributes&control != 0:
			if isAbortMarker(&b) {
				delete(aborted, b.ProducerID)
			}
		case b.Attributes&transactional != 0 && aborted[b.ProducerID]:
			if err := c.deliverAborted(ctx, &b); err != nil {
				return err
			}
		default:
			if err := c.deliver(ctx, &b, c.sink.Record); err != nil {
				return err
			}
			c.skipTo(min(last+1, c.end))
		}
		c.position = max(c.position, min(last+1, c.end))
	}
	return nil
}

func (c *cursor) damaged(err error) error {
	return fmt.Errorf("partition %d cannot be read at offset %d: %w", c.partition, c.position, err)
}

func parseBatch(data []byte) (b kmsg.RecordBatch, err error) {
	switch {
	case len(data) > magicAt && data[magicAt] != 2:
		return b, errors.New("its records are in a format from before Kafka 0.11")
	case b.ReadFrom(data) != nil:
		return b, errors.New("a batch is malformed")
	case crc32.Checksum(data[checkedFrom:], castagnoli) != uint32(b.CRC):
		return b, errors.New("a batch fails its checksum")
	}
	return b, nil
}

// isAbortMarker reads a control record's key: a version, then type 0 for abort or 1 for commit.
func isAbortMarker(b *kmsg.RecordBatch) bool {
	var r kmsg.Record
	return b.NumRecords > 0 && r.ReadFrom(b.Records) == nil && len(r.Key) >= 4 && binary.BigEndian.Uint16(r.Key[2:]) == 0
}

func (c *cursor) deliverAborted(ctx context.Context, b *kmsg.RecordBatch) error {
	if c.sink.Aborted == nil {
		return nil
	}
	return c.deliver(ctx, b, c.sink.Aborted)
}

func (c *cursor) deliver(ctx context.Context, b *kmsg.RecordBatch, take func(*Record) error) error {
	data, err := c.batches.decompress(b)
	if err != nil {
		return c.damaged(err)
	}
	records, r := recordReader{data: data}, &c.batches.record
	for range b.NumRecords {
		if !records.next(r) {
			return c.damaged(errors.New("a record is malformed"))
		}
		r.Partition, r.Offset, r.Timestamp, r.Horizon = c.partition, b.FirstOffset+r.Offset, b.FirstTimestamp+r.Timestamp, 0
		if r.Offset < c.position || r.Offset >= c.end {
			continue // the broker sends whole batches
		}
		if b.Attributes&logAppendTime != 0 {
			r.Timestamp = b.MaxTimestamp
		}
		if b.Attributes&hasHorizon != 0 {
			r.Horizon = b.FirstTimestamp
		}
		if c.log.Limiter != nil {
			if err := c.log.Limiter.Wait(ctx); err != nil {
				return err
			}
		}
		c.skipTo(r.Offset)
		c.position++
		if err := take(r); err != nil {
			return err
		}
	}
	if records.at < len(data) && b.NumRecords != 0 {
		return c.damaged(errors.New("a batch has more records than it counts"))
	}
	return nil
}
