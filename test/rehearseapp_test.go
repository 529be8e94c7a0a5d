package test

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard"
)

// The test binary doubles as an app to rehearse. Each argument after the first is one step.
func init() {
	if len(os.Args) < 2 || os.Args[1] != "as-app" {
		return
	}
	a := &app{ctx: context.Background(), addr: os.Getenv("KAFKA_BROKERS")}
	for _, step := range os.Args[2:] {
		if err := a.take(strings.Fields(step)); err != nil {
			fmt.Fprintln(os.Stderr, step, err)
			os.Exit(99)
		}
	}
	os.Exit(0)
}

type app struct {
	ctx      context.Context
	addr     string
	listener net.Listener
}

func (a *app) client(opts ...kgo.Opt) *kgo.Client {
	cl, err := kgo.NewClient(append(opts, kgo.SeedBrokers(a.addr), kgo.MetadataMinAge(100*time.Millisecond))...)
	if err != nil {
		panic(err)
	}
	return cl
}

func appNumber(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func appConfig(args []string) (config map[string]*string, changes []kadm.AlterConfig) {
	config = map[string]*string{}
	for _, pair := range args {
		key, value, _ := strings.Cut(pair, "=")
		config[key], changes = &value, append(changes, kadm.AlterConfig{Name: key, Value: &value})
	}
	return config, changes
}

func (a *app) take(step []string) (err error) {
	switch args := step[1:]; step[0] {
	case "broker":
		a.addr = args[0]
	case "listen":
		a.listener, err = net.Listen("tcp", args[0])
	case "exit":
		os.Exit(appNumber(args[0]))
	case "stay":
		time.Sleep(time.Hour)
	case "join":
		a.join(kgo.ConsumerGroup(args[0]), kgo.ConsumeTopics(args[1:]...))
	case "ensure":
		contract, err := topicguard.Load(os.DirFS(args[0]), ".")
		if err == nil {
			_, err = topicguard.Ensure(a.ctx, a.client(), contract)
		}
		return err
	case "produce":
		return a.client(kgo.AllowAutoTopicCreation()).ProduceSync(a.ctx, &kgo.Record{Topic: args[0]}).FirstErr()
	case "assign":
		a.assign(args[0])
	case "subscribe": // as librdkafka does: to those of the topics that exist
		topics, err := kadm.NewClient(a.client()).ListTopics(a.ctx, args[1:]...)
		if err != nil {
			return err
		}
		if existing := slices.DeleteFunc(args[1:], func(t string) bool { return !topics.Has(t) }); len(existing) > 0 {
			a.join(kgo.ConsumerGroup(args[0]), kgo.ConsumeTopics(existing...))
		}
	case "heartbeat":
		return a.heartbeat(args[0], args[1])
	default:
		return a.administer(step[0], args)
	}
	return err
}

func (a *app) administer(verb string, args []string) (err error) {
	admin := kadm.NewClient(a.client())
	switch verb {
	case "declare": // as most apps do: create it unless it is there
		if topics, err := admin.ListTopics(a.ctx, args[0]); err != nil || topics.Has(args[0]) {
			return err
		}
		fallthrough
	case "create", "validate":
		create := admin.CreateTopics
		if verb == "validate" {
			create = admin.ValidateCreateTopics
		}
		config, _ := appConfig(args[3:])
		_, err = create(a.ctx, int32(appNumber(args[1])), int16(appNumber(args[2])), config, args[0])
	case "grow":
		_, err = admin.UpdatePartitions(a.ctx, appNumber(args[1]), args[0])
	case "set":
		_, changes := appConfig(args[1:])
		_, err = admin.AlterTopicConfigs(a.ctx, changes, args[0])
	case "replace":
		_, changes := appConfig(args[1:])
		_, err = admin.AlterTopicConfigsState(a.ctx, changes, args[0])
	case "delete":
		_, err = admin.DeleteTopics(a.ctx, args...)
	case "autocreate":
		req := &kmsg.MetadataRequest{AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: &args[0]}}}
		_, err = req.RequestWith(a.ctx, a.client())
	case "lookup": // a consumer that gives up on an absent topic
		admin.FindGroupCoordinators(a.ctx, args[0])
		_, err = admin.ListTopics(a.ctx, args[1])
	case "commit":
		var offsets kadm.Offsets
		offsets.AddOffset(args[1], 0, 0, -1)
		_, err = admin.CommitOffsets(a.ctx, args[0], offsets)
	default:
		panic(verb)
	}
	return err
}

func (a *app) join(opts ...kgo.Opt) {
	joined := make(chan struct{}, 100)
	a.client(append(opts, kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { joined <- struct{}{} }))...)
	<-joined
}

// assign reads a topic without a group, and like a global table dies if it is absent.
func (a *app) assign(topic string) {
	if topics, err := kadm.NewClient(a.client()).ListTopics(a.ctx, topic); err != nil || !topics.Has(topic) {
		os.Exit(1)
	}
	fetched := make(fetchHook, 1)
	a.client(kgo.ConsumeTopics(topic), kgo.FetchMaxWait(10*time.Millisecond), kgo.WithHooks(fetched))
	<-fetched
}

// A fetchHook is signalled when a fetch has been answered.
type fetchHook chan struct{}

func (h fetchHook) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	if key == int16(kmsg.Fetch) && len(h) == 0 {
		h <- struct{}{}
	}
}

// heartbeat joins by KIP-848, to a topic or to a /pattern.
func (a *app) heartbeat(group, topic string) error {
	req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	req.Group, req.MemberID, req.RebalanceTimeoutMillis, req.Topics = group, "member", 1000, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	if pattern, ok := strings.CutPrefix(topic, "/"); ok {
		req.SubscribedTopicRegex = &pattern
	} else {
		req.SubscribedTopicNames = []string{topic}
	}
	_, err := req.RequestWith(a.ctx, a.client())
	return err
}
