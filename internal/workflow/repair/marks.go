package repair

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// Each record that repair writes has one of these headers. Its value is the run's id and a hash of
// the record, so that it means nothing on another record to which an app has copied the headers.
const (
	cureHeader   = "topicguard.repair"
	reemitHeader = "topicguard.reemit" // on another writer's record, written again
)

// marks are the headers of one run.
type marks struct{ run string }

func newMarks() marks { return marks{strings.ToLower(rand.Text()[:16])} }

func markOf(run string, key, value []byte) []byte {
	hash := xxh3.Hash(key)
	if value != nil {
		hash = xxh3.HashSeed(value, hash)
	}
	return fmt.Appendf(nil, "%s:%016x", run, hash)
}

// add puts the run's mark on a change, in place of any earlier one under that name.
func (m marks) add(name string, c *writegate.Change) {
	c.Headers = withHeader(c.Headers, name, markOf(m.run, c.Key, c.Value))
}

// withHeader replaces a header, or with a nil value removes it.
func withHeader(headers []kgo.RecordHeader, name string, value []byte) []kgo.RecordHeader {
	headers = slices.DeleteFunc(headers, func(h kgo.RecordHeader) bool { return h.Key == name })
	if value == nil {
		return headers
	}
	return append(headers, kgo.RecordHeader{Key: name, Value: value})
}

// runOf returns the run that made a mark for a record with these bytes, or "".
func runOf(mark, key, value []byte) string {
	run, _, _ := bytes.Cut(mark, []byte(":"))
	if mark == nil || !bytes.Equal(mark, markOf(string(run), key, value)) {
		return ""
	}
	return string(run)
}

// writerOf returns the run that wrote a record, or "" if no repair did.
func writerOf(r *replay.Record) string {
	return cmp.Or(runOf(r.Header(reemitHeader), r.Key, r.Value), runOf(r.Header(cureHeader), r.Key, r.Value))
}
