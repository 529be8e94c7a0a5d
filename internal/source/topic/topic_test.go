package topic_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/embedded"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/test/sourcetest"
)

// start returns a client of a broker that has the empty topic t, with three partitions.
func start(t *testing.T) *kafka.Client {
	broker, err := embedded.Start(0, kfake.SeedTopics(3, "t"))
	sourcetest.Must(t, err)
	t.Cleanup(broker.Close)
	client, err := kgo.NewClient(kafka.Options([]string{broker.Addr}, 5*time.Second)...)
	sourcetest.Must(t, err)
	t.Cleanup(client.Close)
	return &kafka.Client{Kgo: client, Timeout: 5 * time.Second}
}

// contents returns the cluster's topics with their end offsets, and its groups.
func contents(t *testing.T, k *kafka.Client) string {
	admin := kadm.NewClient(k.Kgo)
	ends, err := admin.ListEndOffsets(t.Context())
	sourcetest.Must(t, err)
	groups, err := admin.ListGroups(t.Context())
	sourcetest.Must(t, err)
	return fmt.Sprint(ends, groups)
}

func TestConformance(t *testing.T) {
	k := start(t)
	produce := func(t *testing.T, rows []sourcetest.Row) string {
		var records []*kgo.Record
		for i, row := range rows {
			record := &kgo.Record{Topic: "t", Partition: int32(i % 3), Value: row.JSON()}
			if row.ID != "" {
				record.Key = []byte(row.ID)
			}
			records = append(records, record)
		}
		sourcetest.Must(t, k.Kgo.ProduceSync(t.Context(), records...).FirstErr())
		return "kafka:t"
	}
	sourcetest.Run(t, sourcetest.Fixture{
		Make:     produce,
		Config:   source.Config{Cluster: k},
		Contents: func(t *testing.T) string { return contents(t, k) },
	})
}

func TestTheLogAndTheClientAreItsOwn(t *testing.T) {
	k := start(t)
	sourcetest.Must(t, k.Kgo.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Key: []byte("deleted")}).FirstErr())
	src := sourcetest.Open(t, source.Config{Location: sourcetest.At("kafka:t"), Cluster: k}).(source.Log)
	if rows := sourcetest.Scan(t, src); len(rows) != 1 {
		t.Errorf("the scan gave %d rows, want the tombstone", len(rows))
	}
	if log := src.Log(); log.Topic != "t" || log.Ends != nil {
		t.Errorf("the log is of %q, and was read to %v", log.Topic, log.Ends)
	}
	sourcetest.Must(t, src.Close())
	sourcetest.Must(t, k.Kgo.Ping(t.Context()))
}

func TestAMissingTopicIsNoEmptyOne(t *testing.T) {
	err := sourcetest.Failure(source.Config{Location: sourcetest.At("kafka:gone"), Cluster: start(t)})
	sourcetest.WantError(t, err, false, "topic gone: the topic does not exist")
}
