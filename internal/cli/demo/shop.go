package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/embedded"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

//go:embed topicguard.yaml
var contractText []byte

// A shop is the demo's cluster and services.
type shop struct {
	dir       string
	contract  *contract.Contract
	broker    *embedded.Broker
	admin     *kafka.Client
	consumers []*kgo.Client
}

func openShop(ctx context.Context, port int) (_ *shop, err error) {
	s := &shop{}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.contract, err = contract.Parse([]contract.File{{Name: "topicguard.yaml", Data: contractText}}); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "topicguard-demo-"); err != nil {
		return nil, err
	}
	if err = os.WriteFile(s.contractFile(), contractText, 0o600); err != nil {
		return nil, err
	}
	if s.broker, err = embedded.Start(port); err != nil {
		return nil, fmt.Errorf("starting the embedded broker: %w", err)
	}
	cl, err := kgo.NewClient(kafka.Options([]string{s.broker.Addr}, time.Minute)...)
	if err != nil {
		return nil, err
	}
	s.admin = &kafka.Client{Kgo: cl, Timeout: time.Minute}
	return s, s.startUp(ctx)
}

func (s *shop) contractFile() string { return filepath.Join(s.dir, "topicguard.yaml") }

func (s *shop) env() map[string]string {
	return map[string]string{"TOPICGUARD_FILE": s.contractFile(), "TOPICGUARD_BOOTSTRAP_SERVER": s.broker.Addr}
}

func (s *shop) close() {
	s.stopConsumers()
	if s.admin != nil {
		s.admin.Kgo.Close()
	}
	if s.broker != nil {
		s.broker.Close()
	}
	_ = os.RemoveAll(s.dir) // it is a temporary folder
}

// startUp starts the services in an unlucky order.
func (s *shop) startUp(ctx context.Context) error {
	nothing := func() error { return nil }
	return errors.Join(
		s.declare(ctx, preferences, nothing),
		s.publishPreferences(ctx),
		s.declare(ctx, "stock.reserved", nothing),
		s.consume(ctx, s.contract.Group("payment-service")),
		s.declare(ctx, "order.created", nothing),
		s.declare(ctx, "payment.completed", func() error { return s.consume(ctx, s.contract.Group("order-service")) }),
	)
}

// declare does for one topic what Spring's KafkaAdmin does: it looks, then
// either creates or patches. Meanwhile runs between the two.
func (s *shop) declare(ctx context.Context, name string, meanwhile func() error) error {
	t := s.contract.Topic(name)
	seen := s.admin.Read(ctx, cluster.Query{Topics: []string{name}, Configs: []string{name}}).Topic(name)
	if err := meanwhile(); err != nil {
		return err
	}
	change := []kafka.Change{{Topic: name, Partitions: t.Partitions.Value, Replicas: t.Replicas.Value, Config: map[string]string{}}}
	for key, want := range t.Config {
		if !seen.Present() || !topicconfig.Equal(key, want.Value, seen.Value(key).Value) {
			change[0].Config[key] = want.Value
		}
	}
	if seen.Present() {
		return errors.Join(s.admin.Set(ctx, change, false)[name], s.admin.Grow(ctx, change, false)[name])
	}
	if err := s.admin.Create(ctx, change, false)[name]; !errors.Is(err, kerr.TopicAlreadyExists) {
		return err
	}
	return nil
}

// consume starts a consumer that lets the broker auto-create its topics, as Java's does, and waits until it has joined.
func (s *shop) consume(ctx context.Context, g *contract.Group) error {
	cl, err := kgo.NewClient(kgo.SeedBrokers(s.broker.Addr), kgo.ConsumerGroup(g.Name), kgo.ConsumeTopics(g.Topics...),
		kgo.AllowAutoTopicCreation(), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return err
	}
	s.consumers = append(s.consumers, cl)
	go func() {
		for ctx.Err() == nil && !cl.PollFetches(ctx).IsClientClosed() { //nolint:revive // reading is all that it does
		}
	}()
	_, err = s.broker.WaitGroupStable(ctx, g.Name, 1)
	return err
}

func (s *shop) stopConsumers() {
	for _, cl := range s.consumers {
		cl.Close()
	}
	s.consumers = nil
}

func (s *shop) restartConsumers(ctx context.Context) error {
	s.stopConsumers()
	for _, g := range s.contract.Groups {
		if err := s.consume(ctx, g); err != nil {
			return err
		}
	}
	return nil
}
