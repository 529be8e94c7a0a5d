package sim

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	_ "modernc.org/sqlite"
)

const (
	drilledTopic  = "s"
	tombstoneLife = 10 * time.Minute
)

// A publisher is a service that owns the table t(k, v, n), and publishes its changes to a state topic.
type publisher struct {
	*world
	db      *sql.DB
	file    string
	keys    int
	version int
	// expires says that the topic's policy has delete too.
	expires bool
	// likeJava places keys as Java's producer does.
	likeJava bool
	// strays says that a record was sent to another partition, or in another spelling.
	strays bool
}

func newPublisher(w *world, expires bool) *publisher {
	p := &publisher{world: w, file: filepath.Join(w.TempDir(), "db"), keys: 2 + w.IntN(12), expires: expires}
	var err error
	p.db, err = sql.Open("sqlite", p.file+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)")
	w.must(err)
	w.Cleanup(func() { _ = p.db.Close() })
	p.exec("create table t (k integer, v integer, n integer)")
	configs := []string{"cleanup.policy=compact", "retention.ms=-1"}
	if expires {
		configs = []string{"cleanup.policy=compact,delete", fmt.Sprint("retention.ms=", tombstoneLife.Milliseconds())}
	}
	w.create(drilledTopic, int32(1+w.IntN(3)), append(configs, fmt.Sprint("delete.retention.ms=", tombstoneLife.Milliseconds()))...)
	return p
}

// exec may run on any goroutine.
func (p *publisher) exec(statement string, args ...any) {
	if _, err := p.db.Exec(statement, args...); err != nil {
		p.Error(err)
	}
}

// A rowChange sets a key's value, or deletes the key.
type rowChange struct {
	key, value, version int
	deleted             bool
}

func (p *publisher) anyChange() rowChange {
	p.version++
	return rowChange{key: p.IntN(p.keys), value: p.IntN(3), version: p.version, deleted: p.oneIn(4)}
}

// store makes a change in one transaction, so that no reader sees the row gone meanwhile.
func (p *publisher) store(c rowChange) {
	statements := fmt.Sprintf("delete from t where k = %d;", c.key)
	if !c.deleted {
		statements += fmt.Sprintf("insert into t values (%d, %d, %d);", c.key, c.value, c.version)
	}
	p.exec("begin immediate;" + statements + "commit")
}

// record puts a change where the service's partitioner does.
func (p *publisher) record(c rowChange) *kgo.Record {
	r := &kgo.Record{Topic: drilledTopic, Partition: int32(c.key % p.partitions(drilledTopic)), Key: fmt.Appendf(nil, `{"k":%d}`, c.key)}
	if p.likeJava {
		r.Partition = int32(kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(r, p.partitions(drilledTopic)))
	}
	if !c.deleted {
		r.Value = fmt.Appendf(nil, `{"v":%d,"n":%d}`, c.value, c.version)
	}
	return r
}

func (p *publisher) send(records ...*kgo.Record) {
	for _, r := range records {
		p.note("p%d: %s = %s", r.Partition, r.Key, r.Value)
	}
	p.must(p.produce(records...))
}

// publish makes a change on both sides.
func (p *publisher) publish(changes ...rowChange) {
	var records []*kgo.Record
	for _, c := range changes {
		p.store(c)
		records = append(records, p.record(c))
	}
	p.send(records...)
}

func (p *publisher) someChanges() (changes []rowChange) {
	for range 1 + p.IntN(p.keys) {
		changes = append(changes, p.anyChange())
	}
	return changes
}

// begin sends changes in a transaction, and returns the function that ends it. The table gets them only if it will commit.
func (p *publisher) begin(commit bool) (end func()) {
	cl := p.client(kgo.TransactionalID(fmt.Sprint("txn", p.version)), kgo.TransactionTimeout(5*time.Minute), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	p.must(cl.BeginTransaction())
	var records []*kgo.Record
	for _, c := range p.someChanges() {
		if commit {
			p.store(c)
		}
		r := p.record(c)
		p.note("p%d: %s = %s, in a transaction that will commit: %t", r.Partition, r.Key, r.Value, commit)
		records = append(records, r)
	}
	p.must(cl.ProduceSync(context.Background(), records...).FirstErr())
	return func() {
		defer cl.Close()
		if err := cl.EndTransaction(context.Background(), kgo.TransactionEndTry(commit)); err != nil {
			p.Error(err)
		}
	}
}

func (p *publisher) compact() {
	p.note("the cleaner runs")
	p.kafka.Compact()
}

func (p *publisher) expireTombstones() {
	time.Sleep(tombstoneLife + time.Second)
	p.compact()
}

// work does one thing that a sound service or broker does.
func (p *publisher) work() {
	switch p.IntN(8) {
	case 0:
		p.begin(true)()
	case 1:
		p.begin(false)()
	case 2:
		p.compact()
	case 3:
		p.expireTombstones()
	default:
		p.publish(p.someChanges()...)
	}
}

// slip does one thing that may leave the topic wrong. Whether it did is for the consumers to say.
func (p *publisher) slip() {
	c := p.anyChange()
	moved, respelled := p.record(c), p.record(c)
	moved.Partition = int32(p.IntN(p.partitions(drilledTopic)))
	respelled.Key, respelled.Partition = fmt.Appendf(nil, `{"k":"%d"}`, c.key), moved.Partition
	stray := pick(p.world, moved, moved, respelled)
	switch p.IntN(8) {
	case 0:
		p.note("the change %+v is not published", c)
		p.store(c)
	case 1:
		p.send(p.record(c))
	case 2:
		p.store(c)
		p.send(stray)
	case 3, 4: // a copy in the wrong place, which somebody then deletes
		p.send(stray)
		p.publish(c)
		p.send(&kgo.Record{Topic: drilledTopic, Partition: stray.Partition, Key: stray.Key})
	case 5:
		p.doubleRow()
	case 6:
		if n := p.partitions(drilledTopic); n < 4 {
			p.must(p.grow(drilledTopic, n+1))
		}
	case 7:
		if p.expires {
			time.Sleep(tombstoneLife + time.Second)
			p.note("retention runs")
			p.kafka.ApplyRetention()
		}
	}
}

// doubleRow gives a key a second row, as a careless join does. The topic may have another value than either.
func (p *publisher) doubleRow() {
	c := p.anyChange()
	c.deleted = false
	p.publish(c)
	p.note("the row %d is doubled", c.key)
	p.exec("insert into t select k, v + ?, n from t where k = ?", p.IntN(2), c.key)
	if p.oneIn(3) {
		c.value++
		p.send(p.record(c))
	}
}

// declare writes the contract, with more for the value and after the topics.
func (p *publisher) declare(value, fields, rest string) {
	p.contract(fmt.Sprintf("topics:\n  %s:\n    state:\n      key: {format: json}\n      value: {%s}\n      source: {url: 'sqlite:%s', table: t, key: k, fields: [%s]}\n%s",
		drilledTopic, value, p.file, fields, rest))
}
