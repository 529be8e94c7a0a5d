package test

import (
	"database/sql"
	"fmt"
	"maps"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A point is the nth request of a kind that a command sends.
type point struct {
	key kmsg.Key
	nth int
}

func (p point) String() string { return fmt.Sprint(p.key.Name(), " ", p.nth) }

// A subject is a command under faults. Its world is set up so that the last
// change decides the verdict: a reading that is behind gives the wrong one.
type subject struct {
	name, line string
	spill      string  // flags that make it spill
	points     []point // each is reached in every run
	setUp      func(*trial)
	lastChange func(*trial)
	// done reports whether the cluster is as a command that writes must leave it.
	done func(*trial) bool
}

var subjects = []subject{
	{
		name: "check", line: "check",
		points: []point{{kmsg.Metadata, 1}, {kmsg.Metadata, 2}, {kmsg.DescribeConfigs, 1}, {kmsg.FindCoordinator, 1}, {kmsg.DescribeGroups, 1}},
		setUp: func(t *trial) {
			t.contract(`topics: {"@s": {partitions: 3, replicas: 3, config: {retention.ms: 1d}}}` + "\n" + `groups: {"@g": {topics: ["@s"]}}`)
			t.makeTarget("@s", 3, "retention.ms="+pick(t.planted, "86400000", "3600000"))
			t.joinRaw(t.client(), "@g", "consumer", "@s", []int32{0, 1, 2})
		},
		lastChange: func(t *trial) {
			t.configs = []string{"retention.ms=" + pick(t.planted, "3600000", "86400000")}
			t.alter("@s", t.configs...)
		},
	},
	{
		name: "apply", line: "apply --yes",
		points: []point{{kmsg.Metadata, 2}, {kmsg.DescribeConfigs, 1}, {kmsg.CreateTopics, 1}, {kmsg.IncrementalAlterConfigs, 1}, {kmsg.CreatePartitions, 1}, {kmsg.DescribeConfigs, 2}},
		setUp: func(t *trial) {
			// Kafka may put a new replica on a broker that is down, and the topic must take writes all the same.
			t.contract(`topics: {"@s": {partitions: 3, config: {retention.ms: 1d}}, "@wide": {partitions: 2},
  "@new": {partitions: 2, replicas: 2, config: {min.insync.replicas: 1}}}`)
			t.makeTarget("@s", 2, "retention.ms=86400000")
			t.rig.createOn(t.world, "@wide", 2)
		},
		lastChange: func(t *trial) {
			t.configs = []string{"retention.ms=3600000"}
			if t.alter("@s", t.configs...); t.planted {
				t.grow("@wide", 3) // which nothing can undo
			}
		},
		done: func(t *trial) bool {
			return t.partitions("@s") == 3 && t.partitions("@new") == 2 && t.overrides("@s")["retention.ms"] == "86400000"
		},
	},
	{
		name: "drill", line: "drill --settle 10ms --export state.jsonl", spill: "--memory 8KiB",
		points: []point{{kmsg.DescribeConfigs, 1}, {kmsg.ListOffsets, 1}, {kmsg.Fetch, 1}, {kmsg.Fetch, 3}, {kmsg.Fetch, 4}, {kmsg.ListOffsets, 8}},
		setUp: func(t *trial) {
			t.contract(`topics: {"@s": {state: {` + statedFormats + `, source: {url: '${DB}', table: ` + t.table() + `, key: k, fields: {v: v}}}}}`)
			t.makeTarget("@s", 3, compacted...)
			t.fillKeys()
			t.putEach(pick(t.planted, "%d", "9%d"))
		},
		lastChange: func(t *trial) { t.putEach(pick(t.planted, "9%d", "%d")) },
	},
	{
		name: "publish", line: "migrate publish m --yes", spill: "--memory 256KiB",
		points: []point{{kmsg.ListOffsets, 1}, {kmsg.Fetch, 1}, {kmsg.Fetch, 4}, {kmsg.InitProducerID, 1}, {kmsg.Produce, 1}, {kmsg.Produce, 2}, {kmsg.Fetch, 6}},
		setUp: func(t *trial) {
			t.contract(`topics: {"@s": {state: {}}, "@new": {state: {}}}
migrations: {m: {from: "@s", to: "@new", mapping: {url: '${DB}', table: ` + t.table() + `, old: [k], new: [v]}}}`)
			t.rig.createOn(t.world, "@s", 3, compacted...)
			t.makeTarget("@new", 3, append(compacted, "min.compaction.lag.ms=3600000")...)
			t.fillKeys()
			t.putEach("9%d")
		},
		lastChange: func(t *trial) {
			if t.putEach("%d"); t.planted {
				t.put("unmapped={}")
			}
		},
		done: func(t *trial) bool {
			got, want := map[string]string{}, map[string]string{}
			for key, value := range t.folded("@new") {
				got[key[len("0/"):]] += value
			}
			for i := range faultKeys {
				want[fmt.Sprint(i)] = fmt.Sprintf(`{"v":%d}`, i)
			}
			return maps.Equal(got, want)
		},
	},
}

const faultKeys = 300

var compacted = []string{"cleanup.policy=compact", "retention.ms=-1"}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// makeTarget creates the topic that a fault deletes and creates again.
func (t *trial) makeTarget(topic string, partitions int32, configs ...string) {
	t.target, t.width, t.configs = topic, partitions, configs
	t.rig.createOn(t.world, topic, partitions, configs...)
}

func (t *trial) recreate() {
	_, err := kadm.NewClient(t.client()).DeleteTopic(t.Context(), t.name(t.target))
	t.must(err)
	t.rig.createOn(t.world, t.target, t.width, t.configs...)
}

func (t *trial) table() string { return "t" + strings.Trim(t.prefix, "w-") }

// fillKeys gives the database and @s the same keys. Partition 0 starts with more than one fetch takes.
func (t *trial) fillKeys() {
	var db *sql.DB
	if t.server != nil {
		db, t.env["DB"] = t.server.DB, t.server.URL
	} else {
		db, t.env["DB"] = t.sqlite("db"), "sqlite:db"
	}
	var rows []string
	var records []*kgo.Record
	for range 3 {
		records = append(records, t.record("@s", `0={"pad":"`+strings.Repeat("x", 800_000)+`"}`))
	}
	for i := range faultKeys {
		rows, records = append(rows, fmt.Sprintf("('%d', %[1]d)", i)), append(records, t.record("@s", fmt.Sprintf(`p%d:%d={"v":%[2]d}`, i%3, i)))
	}
	t.exec(db, "create table "+t.table()+" (k varchar(20) primary key, v int)", "insert into "+t.table()+" values "+strings.Join(rows, ","))
	t.must(t.producer(kgo.ProducerBatchCompression(kgo.NoCompression())).ProduceSync(t.Context(), records...).FirstErr())
}

// putEach ends each partition with a value for the key that is its number.
func (t *trial) putEach(format string) {
	var specs []string
	for p := range 3 {
		specs = append(specs, fmt.Sprintf(`p%d:%[1]d={"v":%s}`, p, fmt.Sprintf(format, p)))
	}
	t.put(specs...)
}
