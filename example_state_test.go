package topicguard_test

import (
	"context"
	"embed"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard"
)

//go:embed testdata/state.yaml
var stateFiles embed.FS

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func ExampleWriter() {
	ctx := context.Background()
	client, stop := connect()
	defer stop()
	contract := must(topicguard.Load(stateFiles, "testdata/state.yaml"))
	must(topicguard.Ensure(ctx, client, contract))

	writer := must(topicguard.NewWriter(ctx, client, contract, "customer-preference"))
	key := must(writer.Key("acme", "42"))
	fmt.Println(string(key), writer.Put(ctx, key, []byte(`{"language":"ko"}`)))
	fmt.Println(writer.Put(ctx, key, nil))
	fmt.Println(writer.Delete(ctx, key))
	fmt.Println(writer.Refusals())
	// Output:
	// acme:42 <nil>
	// topicguard: refused: null-value: the value is nil, which would delete the key
	// <nil>
	// map[null-value:1]
}

// A service rebuilds its state, and learns where to go on consuming.
func ExampleReplay() {
	ctx := context.Background()
	client, stop := connect()
	defer stop()
	for _, r := range []*kgo.Record{kgo.KeyStringRecord("a", "1"), kgo.KeyStringRecord("b", "2"), {Key: []byte("a")}} {
		r.Topic = "prices"
		must(client.ProduceSync(ctx, r).First())
	}

	state := map[string]string{}
	next := must(topicguard.Replay(ctx, client, "prices", func(r *kgo.Record) error {
		if r.Value == nil {
			delete(state, string(r.Key))
		} else {
			state[string(r.Key)] = string(r.Value)
		}
		return nil
	}))
	from := map[int32]kgo.Offset{}
	for partition, offset := range next {
		from[partition] = kgo.NewOffset().At(offset)
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{"prices": from})
	fmt.Println(state)
	// Output: map[b:2]
}
