package test

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/test/testenv"
)

func (w *world) repair(flags string, opts ...kgo.Opt) result {
	return w.run("repair @s --settle 10ms "+flags, opts...)
}

const released = "--yes --allow data-loss "

// did asserts the counts of a repair.
func (r result) did(tombstoned, republished, left int64) result {
	r.w.Helper()
	if got := r.Repair; got == nil || got.Tombstoned != tombstoned || got.Republished != republished || got.Left != left {
		r.w.Fatalf("want %d tombstoned, %d republished and %d left: %s", tombstoned, republished, left, r)
	}
	return r
}

// committed returns what a plain read_committed consumer is given, by partition.
func (w *world) committed() (partitions [][]*kgo.Record) {
	w.Helper()
	ends, err := w.admin.ListEndOffsets(w.Context(), w.name("@s"))
	w.must(err)
	cl := w.client(kgo.ConsumeTopics(w.name("@s")), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer cl.Close()
	partitions = make([][]*kgo.Record, len(ends[w.name("@s")]))
	unread := map[int32]int64{}
	ends.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			unread[end.Partition] = end.Offset - 1
		}
	})
	ctx, cancel := context.WithTimeout(w.Context(), 30*time.Second)
	defer cancel()
	for len(unread) > 0 {
		fetches := cl.PollFetches(ctx)
		w.must(fetches.Err())
		for _, r := range fetches.Records() {
			if !r.Attrs.IsControl() {
				partitions[r.Partition] = append(partitions[r.Partition], r)
			}
			if r.Offset >= unread[r.Partition] {
				delete(unread, r.Partition)
			}
		}
	}
	return partitions
}

// consumerHolds asserts the live records of a consumer that keeps each partition apart, as "p0:k=v".
func (w *world) consumerHolds(want ...string) {
	w.Helper()
	state := map[string]string{}
	for _, r := range slices.Concat(w.committed()...) {
		place := fmt.Sprintf("p%d:%s", r.Partition, r.Key)
		state[place] = place + "=" + string(r.Value)
		if r.Value == nil {
			delete(state, place)
		}
	}
	if got := slices.Sorted(maps.Values(state)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		w.Fatalf("a consumer holds %q, want %q", got, want)
	}
}

var wrongRecords = []string{`ok={"v":1}`, `stale={"v":2}`, `differs={"v":3}`, `Ann={"v":4}`, `gone=null`}

// wrongTopic has one sound key, and five that are wrong in a way of their own.
func (w *world) wrongTopic(repair string) *sql.DB {
	w.stateTopic(1)
	w.put(wrongRecords...)
	w.state(plainSource + ", repair: {" + repair + "}")
	return w.rows("db", "ok=1", "differs=30", "ann=4", "missing=5")
}

func (w *world) holdsTheWrongRecords() {
	w.Helper()
	var want []string
	for _, spec := range wrongRecords {
		want = append(want, "p0:"+spec)
	}
	w.consumerHolds(want...)
}

func TestADrillsFixRepairsTheTopicAndUndoTakesItBack(t *testing.T) {
	everywhere(t, func(w *world) {
		w.wrongTopic("via: rows")
		var command string
		for _, f := range w.drill("").exits(1).Findings {
			if f.Cause == "delete-never-published" {
				command = strings.TrimPrefix(strings.Split(f.Fix, "`")[1], "topicguard ")
			}
		}
		r := w.run(command+" --yes --settle 10ms").exits(0).did(3, 3, 0)
		w.consumerHolds(`p0:ok={"v":1}`, `p0:differs={"v":30}`, `p0:ann={"v":4}`, `p0:missing={"v":5}`)
		if again := w.repair(released).exits(0); again.Repair.Written {
			w.Fatalf("a sound topic was written to: %s", again)
		}

		w.repair(released + "--undo " + r.Repair.Backup).exits(0)
		w.holdsTheWrongRecords()
		if again := w.repair(released + "--undo " + r.Repair.Backup).exits(0); again.Repair.Written {
			w.Fatalf("a second undo has written: %s", again)
		}
	})
}

func TestUndoLeavesAKeyThatWasWrittenSince(t *testing.T) {
	w := fakeWorld(t)
	w.wrongTopic("via: rows")
	saved := w.repair(released).exits(0).Repair.Backup
	// This app passes on the headers of the record that it has read.
	var last *kgo.Record
	for _, r := range w.committed()[0] {
		if string(r.Key) == "differs" {
			last = &kgo.Record{Topic: r.Topic, Key: r.Key, Value: []byte(`{"v":31}`), Headers: r.Headers}
		}
	}
	w.must(w.producer().ProduceSync(w.Context(), last).FirstErr())
	w.repair(released+"--undo "+saved).exits(1).did(2, 3, 1)
	w.consumerHolds(`p0:ok={"v":1}`, `p0:stale={"v":2}`, `p0:differs={"v":31}`, `p0:Ann={"v":4}`, `p0:gone=null`)

	w.drill("--export " + w.path("state.jsonl"))
	for _, file := range []string{w.path("state.jsonl"), w.path("absent.jsonl"), w.write("empty.jsonl", ""), w.path("db")} {
		w.repair(released + "--undo " + file).exits(2)
	}
}

func TestRepairWritesNothingWhereItIsInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		repair, sql, flags string
		exit               int
		words              string
	}{
		"a dry run":        {"via: rows", "", released + "--dry-run", 1, `"action": "tombstone"`},
		"no answer":        {"via: rows", "", "--allow data-loss", 1, "pass --yes"},
		"over the limit":   {"via: rows, limit: 5", "", released, 1, "the plan touches 6 keys, and the limit is 5"},
		"over a share":     {"via: rows, limit: 50%", "", "--yes", 1, "the limit is 2"},
		"an empty source":  {"via: rows", "delete from t", released, 1, "the source is empty"},
		"a row twice":      {"via: rows", "insert into t values ('ok', 1)", released, 1, "duplicate-key"},
		"a row of no key":  {"via: rows", "insert into t values (null, 1)", released, 1, "no-key"},
		"a missing table":  {"via: rows", "drop table t", released, 2, "no table"},
		"no server":        {"via: rows", "", released + "--timeout 1s --source postgres://" + testenv.FreeAddr() + "/db", 1, "not judged"},
		"a consumer store": {"via: rows", "", released + "--rebuild true", 2, "--rebuild"},
	} {
		t.Run(name, func(t *testing.T) {
			w := fakeWorld(t)
			if db := w.wrongTopic(c.repair); c.sql != "" {
				w.exec(db, c.sql)
			}
			if r := w.repair(c.flags).exits(c.exit); !strings.Contains(r.stdout+r.stderr, c.words) {
				w.Errorf("want %q in %s", c.words, r)
			}
			w.holdsTheWrongRecords()
		})
	}
}

func TestRepairRefusesASourceThatIsBehind(t *testing.T) {
	w := fakeWorld(t)
	w.stateTopic(1)
	file := w.write("rows.jsonl", `{"k":"a","v":1}`+"\n")
	w.must(os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
	w.put(`a={"v":2}`)
	w.rows("db", "a=1")
	for _, state := range []string{"source: {url: rows.jsonl, key: k}", plainSource + ", value: {version: v}"} {
		w.state(state + ", repair: {via: rows}")
		if r := w.repair(released).exits(1); !strings.HasPrefix(r.Refusal, "the source is behind") {
			w.Fatal(r)
		}
	}
	w.consumerHolds(`p0:a={"v":2}`)
}

func TestRepairBringsNoDeletedKeyBackFromARestoredDatabase(t *testing.T) {
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put(`a={"v":1}`, `a={"v":2}`, "a=∅", `b={"v":7}`, "b=∅", `b={"v":1}`)
	w.rows("db", "a=1", "b=1")
	w.state(plainSource + ", value: {version: v}, repair: {via: rows}")
	if r := w.repair(released).exits(1); !strings.HasPrefix(r.Refusal, "the source is behind") || strings.Contains(r.stdout, "regression") {
		w.Fatal(r)
	}
	w.consumerHolds(`p0:b={"v":1}`)
}

func TestRepairRefusesACopyAsItsSource(t *testing.T) {
	w := fakeWorld(t)
	w.wrongTopic("via: rows")
	w.rows("view", "ok=1")
	w.state(plainSource + ", " + viewCopy)
	if r := w.repair(released + "--source sqlite:" + w.path("view")).exits(2); !strings.Contains(r.stderr, "is the copy view") {
		w.Fatal(r)
	}
	w.holdsTheWrongRecords()
}

func TestAMissingKeyGetsTheHeadersThatAllRecordsHave(t *testing.T) {
	for header, want := range map[string]string{"traceparent": "[__TypeId__=Customer]", "ce_id": "left"} {
		w := fakeWorld(t)
		w.stateTopic(1)
		for _, key := range []string{"a", "b"} {
			headers := []kgo.RecordHeader{{Key: "__TypeId__", Value: []byte("Customer")}, {Key: header, Value: []byte(key)}, {Key: "only-" + key}}
			w.must(w.producer().ProduceSync(w.Context(), &kgo.Record{Topic: w.name("@s"), Key: []byte(key), Value: []byte(`{"v":1}`), Headers: headers}).FirstErr())
		}
		w.rows("db", "a=1", "b=1", "c=1")
		w.state(plainSource + ", repair: {via: rows}")
		got := "left"
		if r := w.repair(released); r.Repair.Left == 0 {
			var headers []string
			for _, h := range w.committed()[0][2].Headers {
				if !strings.HasPrefix(h.Key, "topicguard.") {
					headers = append(headers, h.Key+"="+string(h.Value))
				}
			}
			got = fmt.Sprint(headers)
		}
		if got != want {
			w.Errorf("beside %s: %s, want %s", header, got, want)
		}
	}
}

func TestRepairLeavesWhatIsHeldWaivedOrHasNoPublisher(t *testing.T) {
	w := fakeWorld(t)
	w.wrongTopic("via: rows")
	w.repair("--yes").exits(1).did(0, 2, 4)

	w.state(plainSource, `waivers: [{rule: drill/stale, cause: delete-never-published, reason: kept on purpose}]`)
	w.repair(released+"--keys "+w.path("keys.jsonl")).exits(1).did(1, 0, 3)
	w.consumerHolds(`p0:ok={"v":1}`, `p0:stale={"v":2}`, `p0:differs={"v":30}`, `p0:Ann={"v":4}`, `p0:missing={"v":5}`)
	keys, err := os.ReadFile(w.path("keys.jsonl"))
	if want := w.name(`{"topic":"@s","rule":"drill/missing","cause":"key-spelling","key":{"k":"ann"}}` + "\n"); err != nil || string(keys) != want {
		w.Errorf("%s, %v", keys, err)
	}
}

func TestRepairHandsKeysToTheOwnersCommand(t *testing.T) {
	w := fakeWorld(t)
	w.wrongTopic("")
	via := func(command string) result {
		return w.runArgs(w.Context(), nil, append(strings.Fields(w.name("repair @s --settle 10ms "+released)), "--via-command", command)...)
	}
	if r := via("exit 7").exits(3); !strings.Contains(r.stdout, "--via-command exited with 7") {
		w.Fatal(r)
	}
	// The owner's service publishes whatever keys turn up in its inbox.
	var service sync.WaitGroup
	service.Go(func() {
		for !w.has("inbox") && w.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		lines, _ := os.ReadFile(w.path("inbox")) // the repair fails without them
		for key, value := range map[string]int{"ok": -1, "differs": 30, "ann": 4, "missing": 5} {
			if strings.Contains(string(lines), `{"k":"`+key+`"}`) {
				w.put(fmt.Sprintf(`%s={"v":%d}`, key, value))
			}
		}
	})
	via(fmt.Sprintf("cat > %s && mv %[1]s %s", w.path("inbox.part"), w.path("inbox"))).exits(0).did(0, 3, 0)
	service.Wait()
}

func TestRepairOfASplitKeySaysWhenItIsComplete(t *testing.T) {
	everywhere(t, func(w *world) {
		w.stateTopic(2, "delete.retention.ms=3600000")
		// Java's partitioner puts a, b and c in partition 0 of two, and d in partition 1.
		w.put(`p0:a={"v":1}`, `p1:a={"v":2}`, `p1:b={"v":3}`, `p0:c={"v":4}`, `p1:d={"v":5}`)
		w.rows("db", "a=2", "b=3", "c=4", "d=5")
		w.state(plainSource + ", key: {partitioner: murmur2}")
		r := w.repair(released).exits(1).did(2, 2, 0).causes("error drill/split-key leftover-tombstone 2")
		if wait := time.Until(r.Repair.CompleteFrom); wait < 50*time.Minute || wait > time.Hour {
			w.Fatal(r)
		}
		w.consumerHolds(`p0:a={"v":2}`, `p0:b={"v":3}`, `p0:c={"v":4}`, `p1:d={"v":5}`)
	})
}

// beforeProduce acts once, when topicguard has decided on a write and is about to send it.
type beforeProduce struct {
	net.Conn
	act func()
}

func (c beforeProduce) Write(request []byte) (int, error) {
	if kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.Produce {
		c.act()
	}
	return c.Conn.Write(request)
}

func TestRepairGivesWayToANewerWrite(t *testing.T) {
	everywhere(t, func(w *world) {
		db := w.wrongTopic("via: rows")
		act := sync.OnceFunc(func() {
			w.exec(db, "insert into t values ('stale', 20)", "update t set v = 31 where k = 'differs'")
			w.put(`stale={"v":20}`, `differs={"v":31}`)
		})
		r := w.repair(released, kgo.Dialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return beforeProduce{conn, act}, nil
		})).exits(0).did(2, 2, 0)
		if r.Repair.Overtaken != 2 || r.Repair.Reemitted != 2 {
			w.Fatal(r)
		}
		w.consumerHolds(`p0:ok={"v":1}`, `p0:stale={"v":20}`, `p0:differs={"v":31}`, `p0:ann={"v":4}`, `p0:missing={"v":5}`)

		// Java's default consumer also sees the aborted writes.
		cl, state := w.client(kgo.ConsumeTopics(w.name("@s"))), map[string]string{}
		all := w.committed()[0]
		for offset := int64(-1); offset < all[len(all)-1].Offset; {
			for _, r := range cl.PollFetches(w.Context()).Records() {
				state[string(r.Key)], offset = string(r.Value), r.Offset
			}
		}
		if state["stale"] != `{"v":20}` || state["differs"] != `{"v":31}` {
			w.Fatalf("a read_uncommitted consumer holds %v", state)
		}
	})
}

func TestADeniedRepairIsUnknownAndWritesNothing(t *testing.T) {
	for _, fault := range []kfake.Fault{
		{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.TransactionalIDAuthorizationFailed, Count: 1000},
		{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.TopicAuthorizationFailed, Count: 1000},
	} {
		w := fakeWorld(t)
		w.wrongTopic("via: rows")
		denial := w.fake.Fault(fault)
		if r := w.repair(released + "--timeout 2s").exits(3); !strings.Contains(r.stdout, "topicguard-repair-") {
			w.Fatal(r)
		}
		denial.Remove()
		w.holdsTheWrongRecords()
		w.repair(released).exits(0)
	}
}
