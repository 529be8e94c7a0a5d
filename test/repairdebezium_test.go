package test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/test/testenv"
)

// keepWriting calls write again and again, until stop is called or the test ends.
func (w *world) keepWriting(write func(round int) error) (stop func()) {
	done := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for round := 0; ; round++ {
			if err := write(round); err != nil {
				w.Errorf("the writer: %v", err)
				return
			}
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		writer.Wait()
	})
}

// table returns what a query of two columns gives.
func (w *world) table(db *sql.DB, query string) map[string]string {
	rows, err := db.QueryContext(w.Context(), query)
	w.must(err)
	defer rows.Close()
	all := map[string]string{}
	for rows.Next() {
		var key, value string
		w.must(rows.Scan(&key, &value))
		all[key] = value
	}
	w.must(rows.Err())
	return all
}

// A plainConsumer follows a topic as an app's cache does, with the default of reading uncommitted records.
type plainConsumer struct {
	mu    sync.Mutex
	state map[string]string
}

// follow starts a consumer. Read returns a record's key and its value, which is "" for a delete.
func (w *world) follow(topic string, read func(*kgo.Record) (key, value string)) *plainConsumer {
	c := &plainConsumer{state: map[string]string{}}
	cl := w.client(kgo.ConsumeTopics(w.name(topic)), kgo.FetchMaxWait(100*time.Millisecond))
	var polling sync.WaitGroup
	polling.Go(func() {
		for w.Context().Err() == nil {
			cl.PollFetches(w.Context()).EachRecord(func(r *kgo.Record) {
				key, value := read(r)
				c.mu.Lock()
				defer c.mu.Unlock()
				c.state[key] = value
				if value == "" {
					delete(c.state, key)
				}
			})
		}
	})
	w.Cleanup(polling.Wait)
	return c
}

func (c *plainConsumer) holds() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.state)
}

func (w *world) readChange(r *kgo.Record) (key, value string) {
	var id struct {
		Region string
		ID     int
	}
	var event struct {
		After *struct{ Name, Balance string }
	}
	err := json.Unmarshal(r.Key, &id)
	if err == nil && r.Value != nil {
		err = json.Unmarshal(r.Value, &event)
	}
	if err != nil {
		w.Errorf("offset %d: %v", r.Offset, err)
	}
	if event.After != nil {
		value = event.After.Name + " " + event.After.Balance
	}
	return fmt.Sprint(id.Region, " ", id.ID), value
}

func TestRepairOfARealConnectorsGap(t *testing.T) {
	w, db := debeziumWorld(t)
	const topic, query = "@shop.public.customers", "select region || ' ' || id, name || ' ' || balance from customers"
	// The regions would break a filter that was quoted carelessly, or that the connector's JDBC driver read as its own syntax.
	insert := func(from, to int) string {
		return fmt.Sprintf(`insert into customers select (array['eu', 'it''s', 'a\', '?', '{fn x}', 'é😀', ''') OR (''1''=''1'])[1 + n %% 7], n, 'first', n / 100.0
			from generate_series(%d, %d) n`, from, to)
	}
	w.exec(db.DB, "create table customers (region text, id int, name text, balance numeric(12,2), primary key (region, id))", insert(1, 1000),
		"create table signals (id varchar(42) primary key, type varchar(32) not null, data varchar(2048))", "create publication changes for table customers, signals")
	w.create("@signals", 1)
	w.create("@shop.public.signals", 1)
	worker, err := testenv.StartConnect(w.real, w.debezium(db, "shop", "customers", schemaless, "decimal.handling.mode=string",
		"publication.name=changes", "publication.autocreate.mode=disabled", "signal.data.collection=public.signals", "signal.enabled.channels=source,kafka",
		w.name("signal.kafka.topic=@signals"), w.name("signal.kafka.groupId=@signals"), "signal.kafka.bootstrap.servers="+w.addr, "signal.poll.interval.ms=200"))
	w.must(err)
	defer func() {
		if t.Failed() {
			t.Log(worker.Log())
		}
		worker.Close()
	}()
	w.env["DB"] = db.URL
	w.contract(`topics: {'` + topic + `': {state: {key: {format: json}, value: {envelope: debezium}, source: {url: '${DB}', table: customers, key: [region, id]},
  repair: {via: debezium, limit: 1000, signal: {topic: '@signals', prefix: '@shop', table: public.customers}}}}}`)
	consumer := w.follow(topic, w.readChange)
	// Once the consumer has this change, it has all earlier ones.
	catchUp := func(mark string) {
		w.exec(db.DB, "update customers set name = '"+mark+"' where id = 700")
		w.eventually("the connector has caught up", func() bool { return consumer.holds()["eu 700"] == mark+" 7.00" })
	}
	catchUp("snapshot")
	catchUp("streaming")

	stop := w.keepWriting(func(round int) error {
		statement := "update customers set balance = balance + 1 where id = $1"
		switch round % 4 {
		case 1:
			statement = "delete from customers where id = $1"
		case 2:
			statement = "insert into customers values ('busy', $1, 'again', 0) on conflict do nothing"
		}
		_, err := db.DB.Exec(statement, 1+rand.IntN(40))
		return err
	})
	defer stop()
	// The changes to a table are never sent while it is out of the publication. These need two signals.
	w.exec(db.DB, "alter publication changes drop table customers",
		insert(1001, 1400), "update customers set name = 'lost' where id between 31 and 300", "delete from customers where id between 901 and 950",
		"alter publication changes add table customers")
	catchUp("after the gap")
	if held := consumer.holds(); held["eu 1400"] != "" || held["eu 280"] != "first 2.80" || held["eu 910"] == "" {
		t.Fatal("the gap lost no insert, update or delete")
	}

	r := w.run("repair " + topic + " --yes --allow data-loss --settle 2s --timeout 30s").exits(0)
	if r.Repair.Tombstoned < 50 || r.Repair.Republished < 660 || r.Repair.Left != 0 {
		t.Errorf("it did %+v", r.Repair)
	}
	stop()
	catchUp("at the end")
	if held, rows := consumer.holds(), w.table(db.DB, query); !maps.Equal(held, rows) {
		t.Errorf("the consumer has %d keys, and the table %d; they differ", len(held), len(rows))
	}
}
