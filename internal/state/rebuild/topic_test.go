package rebuild

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/embedded"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// written returns a client of a broker whose topic "t" has a random history, and the map that a consumer would end with.
func written(t *testing.T) (*kafka.Client, map[string]string) {
	broker, err := embedded.Start(0)
	must(t, err)
	t.Cleanup(broker.Close)
	must(t, broker.CreateTopic("t", 3, nil))
	cl, err := kgo.NewClient(append(kafka.Options([]string{broker.Addr}, 10*time.Second), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))...)
	must(t, err)
	t.Cleanup(cl.Close)
	state := map[string]string{}
	var records []*kgo.Record
	for i := range 3000 {
		r := &kgo.Record{Topic: "t", Key: fmt.Append(nil, i*i%997), Value: fmt.Append(nil, "v", i)}
		state[string(r.Key)] = string(r.Value)
		if i%5 == 0 {
			r.Value = nil
			delete(state, string(r.Key))
		}
		records = append(records, r)
	}
	must(t, cl.ProduceSync(t.Context(), records...).FirstErr())
	return &kafka.Client{Kgo: cl, Timeout: 10 * time.Second}, state
}

func TestThePartsOfARebuildHoldWhatAConsumerHolds(t *testing.T) {
	k, want := written(t)
	spec := contract.Value{Format: contract.String}
	reading := Reading{
		Keys:   decode.NewKeys(contract.Key{Format: contract.String}, nil, nil),
		Values: func() func([]byte) decode.Value { return decode.WholeValues(spec, nil).Record },
	}
	got := map[string]string{}
	for own := range int32(3) {
		log := replay.New(k, "t")
		log.Skip = func(partition int32) bool { return partition != own }
		topic := New(log, reading, keytable.Budget{Table: 64 << 10, Spill: 4 << 10, Join: 64 << 10})
		must(t, topic.CatchUp(t.Context(), nil))
		must(t, topic.Export(t.Context(), 500, decode.WholeValues(spec, nil), func(r export.Record) error {
			if _, twice := got[string(r.Key)]; twice || r.Partition != own {
				t.Errorf("the part for partition %d has %+v", own, r)
			}
			got[string(r.Key)] = string(r.Value)
			return nil
		}))
		must(t, topic.Confirm(t.Context()))
		topic.Close()
	}
	if !maps.Equal(got, want) {
		t.Errorf("%d keys, want %d with the same values", len(got), len(want))
	}
}
