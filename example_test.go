package topicguard_test

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard"
)

//go:embed testdata/topicguard.yaml
var files embed.FS

// connect stands for the service's own client.
func connect() (client *kgo.Client, stop func()) {
	broker := kfake.MustCluster(kfake.AllowAutoTopicCreation())
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.AllowAutoTopicCreation())
	if err != nil {
		log.Panic(err)
	}
	return client, func() { client.Close(); broker.Close() }
}

func ExampleLoad() {
	_, err := topicguard.Load(files, "testdata/topicguard.yaml", "prod")
	fmt.Println(err)
	// Output: the contract has no environment "prod"
}

// A service makes its topics before it starts to consume, and changes no other owner's.
func ExampleEnsure() {
	client, stop := connect()
	defer stop()

	contract, err := topicguard.Load(files, "testdata/topicguard.yaml")
	if err != nil {
		log.Panic(err)
	}
	report, err := topicguard.Ensure(context.Background(), client, contract,
		topicguard.Owner("order"), topicguard.OwnedOnly(), topicguard.Wait(time.Minute))
	if err != nil {
		log.Panic(err)
	}
	for _, step := range report.Steps {
		fmt.Println(step.Action, step.Topic, step.Status)
	}
	// Output: create order.created done
}

// A service that does not own a topic refuses to start before it is there.
func ExampleCheck() {
	client, stop := connect()
	defer stop()

	contract, err := topicguard.Load(files, "testdata")
	if err != nil {
		log.Panic(err)
	}
	_, err = topicguard.Check(context.Background(), client, contract, topicguard.Owner("payment"), topicguard.Skip("group"))
	fmt.Println(errors.Is(err, topicguard.ErrFailed))
	fmt.Println(err)
	// Output:
	// true
	// topicguard: the cluster does not meet the contract: topic/missing: order.created: the topic does not exist
}
