package sim

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A describedTopic is what an admin client sees of a topic. The zero value is one that does not exist.
type describedTopic struct {
	id                           kadm.TopicID
	partitions, replicas, inSync int
	config                       map[string]string
}

// describeTopics does not call Fatal, since events use it too. It returns nil if the cluster does not answer.
func (w *world) describeTopics() map[string]describedTopic {
	admin := kadm.NewClient(w.client())
	defer admin.Close()
	details, err := admin.ListTopics(context.Background())
	if err != nil {
		return nil
	}
	topics := map[string]describedTopic{}
	for name, d := range details {
		configs, err := admin.DescribeTopicConfigs(context.Background(), name)
		if err != nil {
			return nil
		}
		first := d.Partitions[0]
		topics[name] = describedTopic{d.ID, len(d.Partitions), len(first.Replicas), len(first.ISR), map[string]string{}}
		for _, c := range configs[0].Configs {
			topics[name].config[c.Key] = c.MaybeValue()
		}
	}
	return topics
}

// number reads a config, with no limit as the greatest value.
func (t describedTopic) number(key string) int64 { return limitOf(t.config[key]) }

func limitOf(value string) int64 {
	if n, _ := strconv.ParseInt(value, 10, 64); n >= 0 {
		return n
	}
	return 1 << 62
}

func (t describedTopic) has(policy string) bool {
	return strings.Contains(t.config["cleanup.policy"], policy)
}

// takesWrites is Kafka's test for acks=all, which kfake does not make.
func (t describedTopic) takesWrites() bool {
	return int64(t.inSync) >= min(t.number("min.insync.replicas"), int64(t.replicas))
}

// keeps returns the offsets that are left once retention and the cleaner have done all that the topic's configs let them.
// It follows Kafka's documentation, since kfake knows no compaction lag and expires a compact-only topic too.
func (t describedTopic) keeps(log []*kgo.Record, now time.Time) (offsets []int64) {
	age := func(r *kgo.Record) int64 { return now.Sub(r.Timestamp).Milliseconds() }
	bytes := 0
	for _, r := range log {
		bytes += len(r.Value)
	}
	for t.has("delete") && len(log) > 0 && (age(log[0]) > t.number("retention.ms") || int64(bytes-len(log[0].Value)) >= t.number("retention.bytes")) {
		bytes, log = bytes-len(log[0].Value), log[1:]
	}
	cleanable := 0
	for t.has("compact") && cleanable < len(log) && age(log[cleanable]) >= t.number("min.compaction.lag.ms") {
		cleanable++
	}
	for i, r := range log {
		if i < cleanable {
			replaced := slices.ContainsFunc(log[i+1:cleanable], func(later *kgo.Record) bool { return string(later.Key) == string(r.Key) })
			if replaced || r.Value == nil && age(r) > t.number("delete.retention.ms") {
				continue
			}
		}
		offsets = append(offsets, r.Offset)
	}
	return offsets
}

// differences lists where the cluster is not what the run was to make it.
func (c applyCase) differences(topics map[string]describedTopic) (all []string) {
	for _, want := range c.topics {
		got, exists := topics[want.name]
		differs := func(what string) { all = append(all, fmt.Sprintf("%s: %s", want.name, what)) }
		if !exists {
			differs("it does not exist")
		}
		if !exists || c.leavesAlone(want) {
			continue
		}
		if want.partitions > 0 && got.partitions != want.partitions && !want.excused["partitions"] {
			differs("partitions")
		}
		if want.replicas > 0 && got.replicas != want.replicas {
			differs("replicas")
		}
		if !got.takesWrites() {
			differs("acks=all is refused")
		}
		for key, value := range want.config {
			if got.config[key] != value && !want.excused[key] {
				differs(key)
			}
		}
	}
	return all
}

func (c applyCase) leavesAlone(t *wantedTopic) bool { return c.ownedOnly && t.foreign }

// isHealthy reports whether an engineer would expect the run to pass: all can be done, and what could do harm is allowed.
func (c applyCase) isHealthy(topics map[string]describedTopic, logs map[string][][]*kgo.Record) bool {
	return !slices.ContainsFunc(c.topics, func(want *wantedTopic) bool {
		got, exists := topics[want.name]
		needsTwo := want.config["min.insync.replicas"] == "2"
		switch {
		case c.leavesAlone(want):
			return !exists
		case !exists:
			return needsTwo // how many replicas are in sync is not known yet
		case want.partitions > 0 && want.partitions < got.partitions, want.replicas > 0 && want.replicas != got.replicas:
			return true
		case !got.takesWrites(), needsTwo && got.inSync < 2:
			return true
		}
		_, hasApp := topics[changelogOf(want.name)]
		grows, filled := want.partitions > got.partitions, len(slices.Concat(logs[want.name]...)) > 0
		keyed := want.ordered || got.has("compact") || strings.Contains(want.config["cleanup.policy"], "compact")
		return grows && hasApp && !c.allows("streams-reset") ||
			grows && filled && keyed && !c.allows("key-remap") ||
			filled && want.keepsLess(got) && !c.allows("data-loss")
	})
}

// keepsLess reports whether the contract changes the policy or lowers a limit.
func (t *wantedTopic) keepsLess(got describedTopic) bool {
	for key, value := range t.config {
		if key == "cleanup.policy" && value != got.config[key] || key != "segment.ms" && limitOf(value) < got.number(key) {
			return true
		}
	}
	return false
}
