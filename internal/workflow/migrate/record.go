package migrate

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// An author is who wrote a record.
type author uint8

const (
	producer author = iota // anyone but this migration
	byPublish
	byReemit // a producer's record, written again
	byRetire
	byRollback
	fromBackup // read from the file that retire saved
)

var authorNames = map[author]string{byPublish: "publish", byReemit: "re-emit", byRetire: "retire", byRollback: "rollback"}

// speaksForProducer reports whether the record is what a producer wanted the key to be.
func (a author) speaksForProducer() bool { return a == producer || a == byReemit }

// A record is one record of either side.
type record struct {
	key, value []byte
	headers    []kgo.RecordHeader // the producer's
	position
	time int64
	by   author
	// seen is the end of the partition as this migration last read it before writing the record.
	seen int64
	// copiedFrom is the id of the old key that publish wrote the record for. It is zero on any other record.
	copiedFrom keytable.ID
}

func recordFields(c *keytable.Codec, r *record) {
	c.Bytes(&r.key)
	c.Bytes(&r.value)
	keytable.List(c, &r.headers, writegate.HeaderFields)
	positionFields(c, &r.position)
	keytable.Int(c, &r.time)
	keytable.Int(c, &r.by)
	keytable.Int(c, &r.seen)
	idFields(c, &r.copiedFrom)
}

func idFields(c *keytable.Codec, id *keytable.ID) {
	c.Hash(&id.Hi)
	c.Hash(&id.Lo)
}

// A position is where a record lies in its topic.
type position struct {
	partition int32
	offset    int64
}

func positionFields(c *keytable.Codec, p *position) {
	keytable.Int(c, &p.partition)
	keytable.Int(c, &p.offset)
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.partition, other.partition), cmp.Compare(p.offset, other.offset))
}
