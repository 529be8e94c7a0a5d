package test

import (
	"bytes"
	"database/sql"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/topicguard/topicguard/test/testenv"
)

// The frames that name the schemas of serveSchemas.
var keyFrame, valueFrame = []byte{0, 0, 0, 0, 1}, []byte{0, 0, 0, 0, 2}

func (w *world) serveSchemas(kind sr.SchemaType, key, value string) {
	fake := srfake.New()
	w.Cleanup(fake.Close)
	fake.SeedSchema(w.name("@s-key"), 1, 1, sr.Schema{Type: kind, Schema: key})
	fake.SeedSchema(w.name("@s-value"), 1, 2, sr.Schema{Type: kind, Schema: value})
	w.env["TOPICGUARD_COMMAND_CONFIG"] = w.write("client.properties", "schema.registry.url="+fake.URL())
}

const (
	accountKeyText = `{"type":"record","name":"Key","fields":[{"name":"id","type":"long"}]}`
	accountText    = `{"type":"record","name":"Account","fields":[{"name":"id","type":"long"},{"name":"name","type":["null","string"]},
		{"name":"balance","type":{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}},
		{"name":"opened","type":{"type":"long","logicalType":"timestamp-micros"}}]}`
	accountQuery = "select id, coalesce(name, 'nobody') || ' ' || cast(round(balance * 100) as integer) from accounts"
)

var (
	accountKey, accountValue = avro.MustParse(accountKeyText), avro.MustParse(accountText)
	opened                   = time.Date(2024, 5, 6, 7, 8, 9, 123456000, time.UTC)
)

type account struct {
	ID      int64     `avro:"id"`
	Name    *string   `avro:"name"`
	Balance *big.Rat  `avro:"balance"`
	Opened  time.Time `avro:"opened"`
}

// saveAccount does as an app does: it writes the row, and then publishes it.
func (w *world) saveAccount(db *sql.DB, producer *kgo.Client, id, cents int64) error {
	_, err := db.Exec(fmt.Sprintf(`insert into accounts values (%d, 'app', %d / 100.0, '2024-05-06 07:08:09.123456')
		on conflict (id) do update set name = excluded.name, balance = excluded.balance`, id, cents))
	if err != nil {
		return err
	}
	key, err := accountKey.Encode(map[string]any{"id": id})
	if err != nil {
		return err
	}
	value, err := accountValue.Encode(account{id, new("app"), big.NewRat(cents, 100), opened})
	if err != nil {
		return err
	}
	record := &kgo.Record{Topic: w.name("@s"), Key: slices.Concat(keyFrame, key), Value: slices.Concat(valueFrame, value)}
	return producer.ProduceSync(w.Context(), record).FirstErr()
}

// readAccount also checks that the record is spelled and placed as the app would have it.
func (w *world) readAccount(r *kgo.Record) (key, value string) {
	var id, a account
	rest, err := accountKey.Decode(bytes.TrimPrefix(r.Key, keyFrame), &id)
	if home := kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(r, 3); err != nil || len(rest) > 0 || int(r.Partition) != home {
		w.Errorf("the key %q is in partition %d, and belongs in %d: %v", r.Key, r.Partition, home, err)
	}
	if r.Value == nil {
		return fmt.Sprint(id.ID), ""
	}
	rest, err = accountValue.Decode(bytes.TrimPrefix(r.Value, valueFrame), &a)
	if err != nil || len(rest) > 0 || a.ID != id.ID || !a.Opened.Equal(opened) {
		w.Errorf("the key %d has %+v: %v", id.ID, a, err)
		return fmt.Sprint(id.ID), "undecodable"
	}
	if a.Name == nil {
		a.Name = new("nobody")
	}
	return fmt.Sprint(id.ID), *a.Name + " " + a.Balance.Mul(a.Balance, big.NewRat(100, 1)).RatString()
}

func repairsAvro(w *world, db *sql.DB, url string) {
	w.serveSchemas(sr.TypeAvro, accountKeyText, accountText)
	w.stateTopic(3)
	w.env["DB"] = url
	w.state("key: {format: avro}, value: {format: avro}, source: {url: '${DB}', table: accounts, key: [id]}, repair: {via: rows}")
	w.exec(db, "create table accounts (id bigint primary key, name text, balance numeric(12,2), opened timestamp)")
	producer := w.client(kgo.ProducerLinger(0), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	for id := range int64(60) {
		w.must(w.saveAccount(db, producer, id, id))
	}
	consumer := w.follow("@s", w.readAccount)
	w.exec(db, "insert into accounts select id + 1000, null, -balance, opened from accounts where id < 20",
		"update accounts set name = 'lost', balance = 1234.56 where id between 5 and 29", "delete from accounts where id between 50 and 59")
	stop := w.keepWriting(func(round int) error { return w.saveAccount(db, producer, int64(round%10), int64(round)) })
	defer stop()

	r := w.repair(released + "--settle 300ms").exits(0)
	if r.Repair.Tombstoned != 10 || r.Repair.Republished < 40 || r.Repair.Left != 0 {
		w.Errorf("it did %+v", r.Repair)
	}
	stop()
	rows := w.table(db, accountQuery)
	w.eventually("the consumer equals the table", func() bool { return maps.Equal(consumer.holds(), rows) })
}

func TestRepairOfAnAvroTopicFromRows(t *testing.T) {
	sideBySide(t)
	t.Run("kfake", func(t *testing.T) {
		w := fakeWorld(t)
		repairsAvro(w, w.sqlite("db"), "sqlite:db")
	})
	if !slices.Contains(testenv.Databases(), "postgres") {
		return
	}
	eachReal(t, "", func(w *world) {
		db, err := testenv.StartPostgres()
		w.must(err)
		defer db.Close()
		repairsAvro(w, db.DB, db.URL)
	})
}

func TestRepairOfAProtobufTopicKeepsWhatTheSourceLacks(t *testing.T) {
	sideBySide(t)
	const schema = `syntax = "proto3"; message User { int64 id = 1; string name = 2; optional uint64 visits = 3; string notes = 4; }`
	w := fakeWorld(t)
	w.serveSchemas(sr.TypeProtobuf, `syntax = "proto3"; message Key { int64 id = 1; }`, schema)
	sources := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"s": schema})}
	files, err := (&protocompile.Compiler{Resolver: sources}).Compile(t.Context(), "s")
	w.must(err)
	user := func(text string) *dynamicpb.Message {
		m := dynamicpb.NewMessage(files[0].Messages().Get(0))
		w.must(prototext.Unmarshal([]byte(text), m))
		m.SetUnknown([]byte{0x98, 0x06, 0x07}) // a field of a producer that is ahead of the registry
		return m
	}
	head := append(slices.Clone(valueFrame), 0)
	trace := kgo.RecordHeader{Key: "trace", Value: []byte("abc")}
	key := func(id byte) []byte { return append(slices.Clone(keyFrame), 0, 0x08, id) }
	w.stateTopic(1)
	for id := byte(1); id <= 3; id++ {
		body, err := proto.Marshal(user(fmt.Sprintf(`id: %d name: "Ann" visits: 1 notes: "only here"`, id)))
		w.must(err)
		w.send(&kgo.Record{Topic: w.name("@s"), Key: key(id), Value: slices.Concat(head, body), Headers: []kgo.RecordHeader{trace}})
	}
	db := w.sqlite("db", "create table users (id integer, name text, visits integer)",
		"insert into users values (1, 'Ann', 1), (2, 'Bob', null), (4, 'Eve', 9007199254740993)")
	w.state("key: {format: protobuf}, value: {format: protobuf}, source: {url: 'sqlite:db', table: users, key: [id]}, repair: {via: rows}")

	w.repair(released).exits(1).did(1, 1, 1).says("the source does not cover notes")
	last := map[string]*kgo.Record{}
	for _, r := range w.committed()[0] {
		last[string(r.Key)] = r
	}
	if len(last) != 3 || last[string(key(3))].Value != nil {
		t.Fatalf("the topic has %v", last)
	}
	repaired := last[string(key(2))]
	body, framed := bytes.CutPrefix(repaired.Value, head)
	got, want := user(""), user(`id: 2 name: "Bob" notes: "only here"`)
	w.must(proto.Unmarshal(body, got))
	hasTrace := slices.ContainsFunc(repaired.Headers, func(h kgo.RecordHeader) bool { return h.Key == trace.Key && bytes.Equal(h.Value, trace.Value) })
	if !framed || !proto.Equal(got, want) || !hasTrace {
		t.Errorf("got %v with the headers %q, want %v", got, repaired.Headers, want)
	}
	w.exec(db, "delete from users where id = 4")
	w.drill("@s").exits(0)
}
