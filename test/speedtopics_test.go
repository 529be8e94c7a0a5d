package test

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A bare client sends the fewest requests that a job needs, and judges nothing.
type bare struct {
	*world
	cl *kgo.Client
}

func (w *world) barely(addr string, job func(bare)) {
	cl, err := kgo.NewClient(kgo.SeedBrokers(addr))
	w.must(err)
	defer cl.Close()
	job(bare{w, cl})
}

func (c bare) ask(req kmsg.Request) kmsg.Response {
	resp, err := c.cl.Request(c.Context(), req)
	c.must(err)
	return resp
}

// describe reads counts and configs, and reports whether all of the topics were there.
func (c bare) describe(topics []string) bool {
	meta, configs := kmsg.NewPtrMetadataRequest(), kmsg.NewPtrDescribeConfigsRequest()
	for _, topic := range topics {
		meta.Topics = append(meta.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
		configs.Resources = append(configs.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic})
	}
	return !slices.ContainsFunc(c.ask(meta).(*kmsg.MetadataResponse).Topics, func(t kmsg.MetadataResponseTopic) bool { return t.ErrorCode != 0 }) &&
		!slices.ContainsFunc(c.ask(configs).(*kmsg.DescribeConfigsResponse).Resources, func(r kmsg.DescribeConfigsResponseResource) bool { return r.ErrorCode != 0 })
}

// check reads what a check of bigShop needs.
func (c bare) check(topics []string) {
	if !c.describe(topics) {
		c.Fatal("a topic is missing")
	}
	groups, commits, ends := kmsg.NewPtrDescribeGroupsRequest(), kmsg.NewPtrOffsetFetchRequest(), kmsg.NewPtrListOffsetsRequest()
	for i, topic := range topics[:len(topics)/10] {
		fetch, list := kmsg.NewOffsetFetchRequestGroup(), kmsg.ListOffsetsRequestTopic{Topic: topic}
		fetch.Group = c.name(fmt.Sprint("@g", i))
		for p := range int32(3) {
			list.Partitions = append(list.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p, CurrentLeaderEpoch: -1, Timestamp: -1})
		}
		groups.Groups, commits.Groups, ends.Topics = append(groups.Groups, fetch.Group), append(commits.Groups, fetch), append(ends.Topics, list)
	}
	c.ask(groups)
	c.ask(commits)
	c.ask(ends)
}

// create sends batches of the 10,000 metadata records that a controller takes, and reads back until the topics show.
func (c bare) create(topics []string) {
	for batch := range slices.Chunk(topics, 10_000/(1+3+len(shopConfig))) {
		req := kmsg.NewPtrCreateTopicsRequest()
		for _, topic := range batch {
			t := kmsg.CreateTopicsRequestTopic{Topic: topic, NumPartitions: 3, ReplicationFactor: 1}
			for key, value := range shopConfig {
				t.Configs = append(t.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
			}
			req.Topics = append(req.Topics, t)
		}
		c.must(kerr.ErrorForCode(c.ask(req).(*kmsg.CreateTopicsResponse).Topics[0].ErrorCode))
	}
	c.eventually("the topics show", func() bool { return c.describe(topics) })
}

// rest waits until the broker has made the last topics' logs, so that their work does not fall to the next contender.
func (w *world) rest(topics []string) {
	w.eventually("the broker is at rest", func() bool {
		ends, err := w.admin.ListEndOffsets(w.Context(), topics[max(0, len(topics)-1000):]...)
		return errors.Join(err, ends.Error()) == nil
	})
}

// topicctl returns a run of that tool on the same topics. It knows no groups.
func (w *world) topicctl(addr string, topics []string, args ...string) func() {
	const meta = "environment: test, region: here"
	var text strings.Builder
	for _, topic := range topics {
		fmt.Fprintf(&text, "---\nmeta: {name: %s, cluster: one, %s}\nspec: {partitions: 3, replicationFactor: 1, placement: {strategy: any}, settings: {", topic, meta)
		for key, value := range shopConfig {
			if key == "message.timestamp.before.max.ms" {
				key, value = "min.insync.replicas", "1"
			}
			fmt.Fprintf(&text, "%s: '%s', ", key, value)
		}
		text.WriteString("}}\n")
	}
	cluster := w.write("cluster.topicctl", fmt.Sprintf("meta: {name: one, %s}\nspec: {bootstrapAddrs: ['%s']}", meta, addr))
	args = append(args, "--no-spinner", "--cluster-config", cluster, w.write("topics.topicctl", text.String()))
	return func() { w.succeeds(exec.Command("topicctl", args...)) }
}

func benchmarkCheck(b *testing.B) {
	w, slow := ownKafka(b)
	w.profile = strings.Replace(shopProfile, "message.timestamp.before.max.ms: 9d", "min.insync.replicas: 1", 1) // topicctl refuses that key
	topics := w.bigShop(5000)
	w.rest(topics)
	var peak float64
	for _, link := range []struct {
		name, addr string
		peerRounds int
	}{{"", w.addr, 11}, {"5ms-", slow, 3}} {
		contenders := map[string]func(){
			"topicguard": func() { peak = max(peak, w.peakMiB("check", "-b", link.addr)) },
			"bare":       func() { w.barely(link.addr, func(c bare) { c.check(topics) }) },
		}
		inTurn(b, 5, contenders) // for Java's compiler
		s := inTurn(b, 11, contenders)
		b.ReportMetric(s["topicguard"], link.name+"s")
		b.ReportMetric(s["topicguard"]/s["bare"], link.name+"x-bare")
		if onPath("topicctl") {
			peer := inTurn(b, link.peerRounds, map[string]func(){"topicguard": contenders["topicguard"], "topicctl": w.topicctl(link.addr, topics, "check")})
			b.ReportMetric(peer["topicctl"]/peer["topicguard"], link.name+"x-faster-than-topicctl")
		}
		if link.addr == w.addr {
			b.ReportMetric(timed(func() {
				w.succeeds(w.real.Tool("kafka-topics", "--describe"))
				w.succeeds(w.real.Tool("kafka-consumer-groups", "--describe", "--all-groups"))
			})/s["topicguard"], "x-faster-than-kafka-tools")
		}
	}
	b.ReportMetric(peak, "MiB")
	b.ReportMetric(float64(w.countRequests("check")), "requests")
	idle := inTurn(b, 5, map[string]func(){"topicguard apply": func() { w.peakMiB("apply", "--yes") }})["topicguard apply"]
	if b.ReportMetric(idle, "idle-apply-s"); onPath("topicctl") {
		b.ReportMetric(timed(w.topicctl(w.addr, topics, "apply", "--skip-confirm"))/idle, "idle-apply-x-faster-than-topicctl")
	}
}

// benchmarkCreate deletes each round's topics, so that every contender meets the same broker.
func benchmarkCreate(b *testing.B) {
	w, _ := ownKafka(b)
	var topics []string
	round := 0
	s := inTurnAfter(b, 7, func() {
		if topics != nil {
			w.rest(topics)
			_, err := w.admin.DeleteTopics(w.Context(), topics...)
			w.must(err)
			w.create(fmt.Sprint("@mark", round), 1)
			w.rest([]string{w.name(fmt.Sprint("@mark", round))})
		}
		round++
		topics = w.shop(fmt.Sprint("r", round), 1000)
	}, map[string]func(){
		"topicguard": func() { w.peakMiB("apply", "--yes") },
		"bare":       func() { w.barely(w.addr, func(c bare) { c.create(topics) }) },
	})
	b.ReportMetric(s["topicguard"], "s")
	b.ReportMetric(s["topicguard"]/s["bare"], "x-bare")
}

// benchmarkTenfoldTopics uses the embedded broker: one real node would need an open file for each of 150,000 partitions.
func benchmarkTenfoldTopics(b *testing.B) {
	checks, creates := map[string]func(){}, map[string]func(){}
	var w *world
	for name, times := range map[string]int{"once": 1, "tenfold": 10} {
		big := fakeWorld(b)
		big.bigShop(5000 * times)
		checks[name] = func() { big.peakMiB("check") }
		creates[name] = func() {
			w.shop("t", 1000*times)
			w.peakMiB("apply", "--yes")
		}
	}
	s := inTurn(b, 5, checks)
	b.ReportMetric(s["tenfold"]/s["once"], "check-x")
	s = inTurnAfter(b, 3, func() { w = fakeWorld(b) }, creates)
	b.ReportMetric(s["tenfold"]/s["once"], "create-x")
}
