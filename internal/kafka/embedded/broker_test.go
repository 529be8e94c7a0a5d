package embedded

import (
	"errors"
	"io"
	"net"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) (*Broker, *kgo.Client) {
	t.Helper()
	b, err := Start(0)
	must(t, err)
	t.Cleanup(b.Close)
	cl, err := kgo.NewClient(kgo.SeedBrokers(b.Addr))
	must(t, err)
	t.Cleanup(cl.Close)
	return b, cl
}

func describe(t *testing.T, cl *kgo.Client, topic string) kmsg.MetadataResponseTopic {
	t.Helper()
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = true
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	resp, err := req.RequestWith(t.Context(), cl)
	must(t, err)
	return resp.Topics[0]
}

// The defaults are those of Kafka's documentation.
func TestATopicInheritsKafkasDefaults(t *testing.T) {
	_, cl := start(t)
	admin := kadm.NewClient(cl)
	_, err := admin.CreateTopic(t.Context(), 1, 1, map[string]*string{"segment.ms": new("5")}, "t")
	must(t, err)
	described, err := admin.DescribeTopicConfigs(t.Context(), "t", "absent")
	must(t, err)
	got := map[string]string{}
	for _, config := range described[0].Configs {
		got[config.Key] = config.MaybeValue() + " " + config.Source.String()
	}
	for key, want := range map[string]string{
		"segment.ms":          "5 DYNAMIC_TOPIC_CONFIG",
		"retention.ms":        "604800000 DEFAULT_CONFIG",
		"segment.bytes":       "1073741824 DEFAULT_CONFIG",
		"delete.retention.ms": "86400000 DEFAULT_CONFIG",
		"cleanup.policy":      "delete DEFAULT_CONFIG",
	} {
		if got[key] != want {
			t.Errorf("%s is %q, want %q", key, got[key], want)
		}
	}
	if !errors.Is(described[1].Err, kerr.UnknownTopicOrPartition) {
		t.Errorf("an absent topic gives %v", described[1].Err)
	}
}

func TestOneNodeTakesAnyReplicaCountAndForgetsItWithTheTopic(t *testing.T) {
	_, cl := start(t)
	admin := kadm.NewClient(cl)
	_, err := admin.CreateTopic(t.Context(), 2, 3, nil, "t")
	must(t, err)
	if got := describe(t, cl, "t").Partitions; len(got) != 2 || len(got[1].Replicas) != 3 || len(got[1].ISR) != 3 {
		t.Errorf("as created: %+v", got)
	}
	_, err = admin.DeleteTopic(t.Context(), "t")
	must(t, err)
	if got := describe(t, cl, "t").Partitions; len(got) != 1 || len(got[0].Replicas) != 1 {
		t.Errorf("as auto-created: %+v", got)
	}
}

func TestATapChangesRequestsAndResponses(t *testing.T) {
	b, cl := start(t)
	b.Tap(func() Tap {
		return func(req kmsg.Request) func(kmsg.Response) {
			metadata, ok := req.(*kmsg.MetadataRequest)
			if !ok || len(metadata.Topics) == 0 {
				return nil
			}
			metadata.AllowAutoTopicCreation = false
			return func(resp kmsg.Response) { resp.(*kmsg.MetadataResponse).Topics[0].IsInternal = true }
		}
	})
	if got := describe(t, cl, "t"); got.ErrorCode != kerr.UnknownTopicOrPartition.Code || !got.IsInternal {
		t.Errorf("got %+v", got)
	}
}

func TestAnotherProtocolIsHungUpOnAndTheBrokerLivesOn(t *testing.T) {
	b, cl := start(t)
	for _, greeting := range []string{"GET / HTTP/1.1\r\n\r\n", "\x00\x00\x00\x0a\x7f\x00\x00\x00\x00\x00\x00\x01\xff\xff"} {
		conn, err := net.Dial("tcp", b.Addr)
		must(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, greeting)
		must(t, err)
		if answer, _ := io.ReadAll(conn); len(answer) > 0 {
			t.Errorf("%q was answered with %q", greeting, answer)
		}
	}
	must(t, cl.Ping(t.Context()))
}
