package test

import (
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	_ "modernc.org/sqlite"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/workflow/drill"
)

const (
	k1 = "354afe16-939a-4ea8-8e17-8bb0840b6886"
	k2 = "f562ac3b-2224-4e25-a0ab-56094e10c239"
)

// stateTopic creates @s. kfake would apply retention to it although it is compact-only.
func (w *world) stateTopic(partitions int32, configs ...string) {
	if !strings.Contains(strings.Join(configs, " "), "cleanup.policy") {
		configs = append(configs, "cleanup.policy=compact")
	}
	w.create("@s", partitions, append(configs, "retention.ms=-1")...)
}

// state declares @s with the given state section.
func (w *world) state(section string, more ...string) {
	w.contract(`topics: {"@s": {state: {` + section + "}}}\n" + strings.Join(more, "\n"))
}

// record reads "k=v" or "p3:k=v", where the value ∅ is a tombstone and the key ∅ is none.
func (w *world) record(topic, spec string) *kgo.Record {
	r := &kgo.Record{Topic: w.name(topic)}
	if head, rest, ok := strings.Cut(spec, ":"); ok && head[0] == 'p' {
		if n, err := strconv.Atoi(head[1:]); err == nil {
			r.Partition, spec = int32(n), rest
		}
	}
	key, value, _ := strings.Cut(spec, "=")
	if key != "∅" {
		r.Key = []byte(key)
	}
	if value != "∅" {
		r.Value = []byte(value)
	}
	return r
}

func (w *world) producer(opts ...kgo.Opt) *kgo.Client {
	return w.client(append([]kgo.Opt{kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)}, opts...)...)
}

func (w *world) put(specs ...string) { w.putAt("@s", time.Now(), specs...) }

func (w *world) putAt(topic string, at time.Time, specs ...string) {
	w.Helper()
	records := make([]*kgo.Record, len(specs))
	for i, spec := range specs {
		records[i] = w.record(topic, spec)
		records[i].Timestamp = at
	}
	cl := w.producer()
	defer cl.Close()
	w.must(cl.ProduceSync(w.Context(), records...).FirstErr())
}

// sqlite runs statements on a database file beside the contract.
func (w *world) sqlite(file string, statements ...string) *sql.DB {
	w.Helper()
	db, err := sql.Open("sqlite", w.path(file)+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)")
	w.must(err)
	w.Cleanup(func() { _ = db.Close() })
	w.exec(db, statements...)
	return db
}

func (w *world) exec(db *sql.DB, statements ...string) {
	w.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(w.Context(), statement)
		w.must(err)
	}
}

const plainSource = "source: {url: 'sqlite:db', table: t, key: k}"

// rows makes the table of plainSource from "k=v" pairs, whose values are JSON scalars.
func (w *world) rows(file string, specs ...string) *sql.DB {
	statements := []string{"create table t (k text, v)"}
	for _, spec := range specs {
		key, value, _ := strings.Cut(spec, "=")
		statements = append(statements, fmt.Sprintf("insert into t values ('%s', %s)", key, strings.ReplaceAll(value, `"`, "'")))
	}
	return w.sqlite(file, statements...)
}

func (w *world) drill(flags string, opts ...kgo.Opt) result {
	return w.run("drill --settle 10ms "+flags, opts...)
}

// causes asserts the errors, warnings and unknowns, each as "level rule cause count". The key count follows from the others.
func (r result) causes(want ...string) result {
	r.w.Helper()
	var got []string
	for _, f := range r.Findings {
		switch {
		case f.Level == finding.Info, f.Rule == "drill/key-count" && f.Level == finding.Error:
		case f.Level == finding.Unknown || f.Cause == "":
			got = append(got, fmt.Sprint(f.Level, " ", f.Rule))
		default:
			got = append(got, fmt.Sprint(f.Level, " ", f.Rule, " ", f.Cause, " ", f.Count))
		}
	}
	if a, b := strings.Join(got, "\n  "), strings.Join(want, "\n  "); a != b {
		r.w.Fatalf("want\n  %s\ngot\n  %s\n%s", b, a, r)
	}
	return r
}

func (r result) counts(records, tombstones, keys int64) result {
	r.w.Helper()
	if len(r.Drills) != 1 || r.Drills[0].Records != records || r.Drills[0].Tombstones != tombstones || r.Drills[0].Keys != keys {
		r.w.Fatalf("want %d records, %d tombstones and %d keys: %s", records, tombstones, keys, r)
	}
	return r
}

func (w *world) alter(topic string, configs ...string) {
	w.Helper()
	for _, pair := range configs {
		key, value, _ := strings.Cut(pair, "=")
		_, err := w.admin.AlterTopicConfigs(w.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, w.name(topic))
		w.must(err)
		w.eventually("the config shows", func() bool { return w.overrides(topic)[key] == value })
	}
}

// eagerCleaning are the configs under which a cleaner acts within a second.
var eagerCleaning = []string{"segment.ms=100", "min.cleanable.dirty.ratio=0.01", "delete.retention.ms=100"}

// clean has the cleaner work on partition 0 of @s, by writing the key "roll", until it has no more tombstones.
func (w *world) clean() {
	w.Helper()
	w.eventually("the tombstones are purged", func() bool {
		time.Sleep(150 * time.Millisecond)
		w.put("roll=0")
		if w.fake != nil {
			w.fake.Compact()
		}
		r := w.runArgs(w.Context(), nil, "drill", "--only", "drill/null-key", "--settle", "0")
		return len(r.Drills) == 1 && r.Drills[0].Tombstones == 0
	})
	w.alter("@s", "delete.retention.ms=86400000", "segment.ms=86400000")
}

// drillWith judges the drill rules through the package, whose options can act between a drill's stages.
func (w *world) drillWith(o drill.Options) []finding.Finding {
	w.Helper()
	text, err := os.ReadFile(w.path("topicguard.yaml"))
	w.must(err)
	c, err := contract.Parse([]contract.File{{Name: w.path("topicguard.yaml"), Data: text}})
	w.must(err)
	o.Rules, o.Memory = rules.Selection{}.Only("drill"), 1<<30
	result, err := drill.Run(w.Context(), &kafka.Client{Kgo: w.client(), Timeout: 10 * time.Second}, c, o)
	w.must(err)
	return result.Findings
}
