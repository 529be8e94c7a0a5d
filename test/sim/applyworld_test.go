package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/kafka/embedded"
)

// topicSettings are the values that a world's topics and contracts choose from.
var topicSettings = map[string][]string{
	"cleanup.policy":        {"delete", "compact", "compact,delete"},
	"retention.ms":          {"3600000", "86400000", "604800000", "-1"},
	"retention.bytes":       {"150", "1073741824", "-1"},
	"min.compaction.lag.ms": {"0", "86400000", "604800000"},
	"delete.retention.ms":   {"60000", "86400000", "604800000"},
	"min.insync.replicas":   {"1", "2"},
	"segment.ms":            {"3600000", "86400000"},
}

// A wantedTopic is one entry of a generated contract.
type wantedTopic struct {
	name                 string
	partitions, replicas int // 0 is not stated
	config               map[string]string
	ordered, foreign     bool
	// excused has the config keys, and "partitions", that a waiver or --skip leaves out.
	excused map[string]bool
}

// An applyCase is a contract, and the call that applies it.
type applyCase struct {
	topics    []*wantedTopic
	allow     []string
	ownedOnly bool
	line      string
}

func (c applyCase) allows(risk string) bool { return slices.Contains(c.allow, risk) }

func (w *world) someSettings() map[string]string {
	config := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(topicSettings)) {
		if w.oneIn(2) {
			config[key] = pick(w, topicSettings[key]...)
		}
	}
	return config
}

// liveTopic makes a topic that may have records, and may have a stopped Kafka Streams app as its reader.
func (w *world) liveTopic(name string, config map[string]string) (partitions, replicas int) {
	partitions, replicas = 1+w.IntN(3), pick(w, 1, 3, 3)
	var configs []string
	for key, value := range config {
		if key != "min.insync.replicas" || replicas > 1 {
			configs = append(configs, key+"="+value)
		}
	}
	w.create(name, int32(partitions), configs...)
	w.kafka.SetReplicas(name, replicas)
	if !w.oneIn(4) {
		w.must(w.produceByKey(w.agedRecords(name)))
	}
	if w.oneIn(6) {
		w.create(changelogOf(name), int32(partitions), "cleanup.policy=compact")
		var offsets kadm.Offsets
		offsets.AddOffset(name, 0, 0, -1)
		w.must(w.admin.CommitAllOffsets(context.Background(), name+"-app", offsets))
	}
	return partitions, replicas
}

func changelogOf(topic string) string { return topic + "-app-store-changelog" }

// agedRecords are mostly in the order of their ages, none of which is near a limit.
func (w *world) agedRecords(topic string) (records []*kgo.Record) {
	ages := []time.Duration{120 * time.Hour, 72 * time.Hour, 2 * time.Hour, 0}[w.IntN(4):]
	if w.oneIn(5) {
		slices.Reverse(ages)
	}
	for _, age := range ages {
		for range 1 + w.IntN(4) {
			r := &kgo.Record{Topic: topic, Key: fmt.Append(nil, "k", w.IntN(5)), Value: make([]byte, 100), Timestamp: time.Now().Add(-age)}
			if w.oneIn(6) {
				r.Value = nil
			}
			records = append(records, r)
		}
	}
	return records
}

// produceByKey writes each record with acks=all in a batch of its own, where Java's producer would.
func (w *world) produceByKey(records []*kgo.Record) error {
	cl := w.client(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.RecordDeliveryTimeout(30*24*time.Hour))
	defer cl.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, r := range records {
		if err := cl.ProduceSync(ctx, r).FirstErr(); err != nil {
			return err
		}
	}
	return nil
}

// loseFollowers leaves each partition only its first replica in sync.
func (w *world) loseFollowers() {
	w.note("all followers are out of sync")
	w.kafka.Tap(func() embedded.Tap {
		return func(req kmsg.Request) func(kmsg.Response) {
			if req.Key() != int16(kmsg.Metadata) {
				return nil
			}
			return func(resp kmsg.Response) {
				for _, t := range resp.(*kmsg.MetadataResponse).Topics {
					for i, p := range t.Partitions {
						t.Partitions[i].ISR = p.ISR[:min(1, len(p.ISR))]
					}
				}
			}
		}
	})
}

func (w *world) wantedTopic(name string) *wantedTopic {
	t := &wantedTopic{name: name, config: w.someSettings(), ordered: w.oneIn(4), excused: map[string]bool{}}
	partitions, replicas := 1, pick(w, 1, 3)
	switch w.IntN(4) {
	case 0: // the topic is new
	case 1:
		partitions, replicas = w.liveTopic(name, w.someSettings())
	default: // the usual change is one edit to a contract that the topic meets
		partitions, replicas = w.liveTopic(name, t.config)
		key := pick(w, slices.Sorted(maps.Keys(topicSettings))...)
		t.config[key] = pick(w, topicSettings[key]...)
	}
	t.partitions, t.replicas = pick(w, 0, partitions, partitions+2, partitions+3), pick(w, 0, replicas)
	if w.oneIn(20) {
		t.partitions, t.replicas = 1, 3 // which apply may be unable to bring about
	}
	if t.replicas == 1 {
		delete(t.config, "min.insync.replicas")
	}
	return t
}

// applyCase generates a cluster and a contract, and writes the contract.
func (w *world) applyCase() applyCase {
	c := applyCase{line: "apply --yes", ownedOnly: w.oneIn(6)}
	for i := range 1 + w.IntN(3) {
		t := w.wantedTopic("t" + strconv.Itoa(i))
		t.foreign = i > 0 && w.oneIn(2)
		c.topics = append(c.topics, t)
	}
	if w.oneIn(10) {
		w.loseFollowers()
	}
	for _, risk := range []string{"data-loss", "key-remap", "streams-reset"} {
		if w.oneIn(3) {
			c.allow, c.line = append(c.allow, risk), c.line+" --allow "+risk
		}
	}
	if c.ownedOnly {
		c.line += " --owner us --owned-only"
	}
	c.line += w.someSkips(c.topics)
	w.contract(c.text() + w.someWaivers(c.topics))
	return c
}

func (c applyCase) text() string {
	text, names := "topics:\n", []string{}
	for _, t := range c.topics {
		names = append(names, t.name)
		text += fmt.Sprintf("  %s:\n    owner: %s\n    ordered: %t\n", t.name, map[bool]string{false: "us", true: "them"}[t.foreign], t.ordered)
		if t.partitions > 0 {
			text += fmt.Sprintf("    partitions: %d\n", t.partitions)
		}
		if t.replicas > 0 {
			text += fmt.Sprintf("    replicas: %d\n", t.replicas)
		}
		text += "    config: {"
		for _, key := range slices.Sorted(maps.Keys(t.config)) {
			text += fmt.Sprintf("%s: %q, ", key, t.config[key])
		}
		text += "}\n"
	}
	return text + "groups: {g: {owner: us, topics: [" + strings.Join(names, ", ") + "]}}\n"
}

func (w *world) someSkips(topics []*wantedTopic) string {
	if !w.oneIn(6) {
		return ""
	}
	rule := pick(w, "config", "config/drift", "topic/partitions")
	for _, t := range topics {
		t.excused["partitions"] = rule == "topic/partitions"
		for key := range t.config {
			t.excused[key] = rule != "topic/partitions"
		}
	}
	return " --skip " + rule
}

func (w *world) someWaivers(topics []*wantedTopic) string {
	var waivers []string
	for _, t := range topics {
		if !w.oneIn(5) {
			continue
		}
		what := pick(w, append(slices.Sorted(maps.Keys(t.config)), "partitions")...)
		t.excused[what] = true
		rule := "config/drift, key: " + what
		if what == "partitions" {
			rule = "topic/partitions"
		}
		waivers = append(waivers, fmt.Sprintf("{rule: %s, topic: %s, reason: later}", rule, t.name))
	}
	return "waivers: [" + strings.Join(waivers, ", ") + "]\n"
}
