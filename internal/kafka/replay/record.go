package replay

import (
	"encoding/binary"
	"slices"
)

// A recordReader steps through the records of a batch. With kmsg, that was a
// tenth of a replay's time. A mistake sets bad, and leaves nothing more to read.
type recordReader struct {
	data []byte
	at   int
	bad  bool
}

func (r *recordReader) fail() { r.at, r.bad = len(r.data), true }

func (r *recordReader) varint() int64 {
	if r.at < len(r.data) && r.data[r.at] < 0x80 {
		b := int64(r.data[r.at])
		r.at++
		return b>>1 ^ -(b & 1)
	}
	value, n := binary.Varint(r.data[r.at:])
	if r.at += n; n <= 0 {
		r.fail()
	}
	return value
}

// bytes gives nil for a negative length.
func (r *recordReader) bytes() []byte {
	n := r.varint()
	if n > int64(len(r.data)-r.at) {
		r.fail()
	}
	if n < 0 || r.bad {
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at : r.at]
}

// next reads a record, whose offset and timestamp then count from the batch's first.
func (r *recordReader) next(into *Record) (ok bool) {
	length := r.varint()
	start := r.at
	r.at = min(r.at+1, len(r.data)) // the attributes, which are unused
	into.Timestamp, into.Offset = r.varint(), r.varint()
	into.Key, into.Value, into.Headers = r.bytes(), r.bytes(), into.Headers[:0]
	headers := r.varint()
	for i := 0; int64(i) < headers && !r.bad; i++ {
		into.Headers = slices.Grow(into.Headers, 1)[:i+1]
		h := &into.Headers[i]
		if name := r.bytes(); h.Key != string(name) { // the last record mostly had the same
			h.Key = string(name)
		}
		h.Value = r.bytes()
	}
	return !r.bad && headers >= 0 && int64(r.at-start) == length && into.Offset == int64(int32(into.Offset))
}
