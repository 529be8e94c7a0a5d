package kafka

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func topicError(err *kerr.Error) fault {
	return describing(func(t *kmsg.MetadataResponseTopic) { t.ErrorCode, t.Partitions = err.Code, nil })
}

var (
	noTopics     = answering(func(r *kmsg.MetadataResponse) { r.Topics = nil })
	noPartitions = describing(func(t *kmsg.MetadataResponseTopic) { t.Partitions = nil })
	noLeader     = describing(func(t *kmsg.MetadataResponseTopic) { t.Partitions[0].Leader, t.Partitions[1].Leader = -1, -1 })
	topicDenied  = topicError(kerr.TopicAuthorizationFailed)
	topicMissing = topicError(kerr.UnknownTopicOrPartition)
)

func TestOnlyAnAnswerSaysWhetherATopicExists(t *testing.T) {
	checkOutcomes(t, []outcome{
		{"sound", sound, "true"},
		{"missing", topicMissing, "false"},
		{"illegal name", topicError(kerr.InvalidTopicException), "false"},
		{"denied", topicDenied, "unknown: .*permission denied.*"},
		{"being created", noPartitions, "unknown: .*LEADER_NOT_AVAILABLE"},
		{"left out", noTopics, "unknown: .*left it out.*"},
		{"hung up", hangingUp(kmsg.Metadata), "unknown: describing the topic: .*"},
		{"no broker", answering(func(r *kmsg.MetadataResponse) { r.Brokers = nil }), "unknown: .*no broker is ready"},
	}, func(t *testing.T, c *Client) any {
		exists := c.Read(t.Context(), cluster.Query{Topics: []string{"a"}}).Topic("a").Exists
		return told(exists.Known, exists.Value, exists.Why)
	})
}

func TestAListingThatFailedIsNotWhole(t *testing.T) {
	checkOutcomes(t, []outcome{
		{"sound", sound, "1"},
		{"hung up", hangingUp(kmsg.Metadata), "unknown: listing topics: .*"},
	}, func(t *testing.T, c *Client) any {
		s := c.Read(t.Context(), cluster.Query{AllTopics: true})
		return told(s.Listing.Whole, len(s.Topics), s.Listing.Why)
	})
}

func TestReadingCreatesNoTopic(t *testing.T) {
	c, q := faulty(t, sound), cluster.Query{Topics: []string{"b"}}
	for range 2 {
		if got := c.Read(t.Context(), q).Topic("b"); !got.Absent() {
			t.Errorf("got %+v", got)
		}
	}
}

func configuring(edit func(*kmsg.DescribeConfigsResponseResource)) fault {
	return answering(func(r *kmsg.DescribeConfigsResponse) { edit(&r.Resources[0]) })
}

var (
	noResources   = answering(func(r *kmsg.DescribeConfigsResponse) { r.Resources = nil })
	configsDenied = configuring(func(r *kmsg.DescribeConfigsResponseResource) { r.ErrorCode = kerr.ClusterAuthorizationFailed.Code })
)

func TestConfigsThatWereNotShownAreUnknown(t *testing.T) {
	checkOutcomes(t, []outcome{
		{"sound", sound, `"delete" hidden=false`},
		{"sensitive", configuring(func(r *kmsg.DescribeConfigsResponseResource) { r.Configs[0].IsSensitive = true }), `"" hidden=true`},
		{"denied", configsDenied, "unknown: .*permission denied.*"},
		{"left out", noResources, "unknown: .*left it out.*"},
	}, func(t *testing.T, c *Client) any {
		a := c.Read(t.Context(), cluster.Query{Topics: []string{"a"}, Configs: []string{"a"}}).Topic("a")
		policy := a.Config["cleanup.policy"]
		return told(a.Effective.Whole || a.Overrides.Whole, fmt.Sprintf("%q hidden=%v", policy.Value, policy.Hidden), a.Effective.Why)
	})
}

func TestAutoCreationIsOffOnlyIfTheBrokersSaySo(t *testing.T) {
	checkOutcomes(t, []outcome{
		{"on", sound, "true"},
		{"off", configuring(func(r *kmsg.DescribeConfigsResponseResource) { r.Configs[0].Value = new("false") }), "false"},
		{"not reported", configuring(func(r *kmsg.DescribeConfigsResponseResource) { r.Configs = nil }), "unknown: .*does not report.*"},
		{"denied", configsDenied, "unknown: .*permission denied.*"},
		{"left out", noResources, "unknown: .*left it out.*"},
		{"replaced", both(noResources, replacedAfter[*kmsg.DescribeConfigsResponse]()), "unknown: .*were replaced.*"},
	}, func(t *testing.T, c *Client) any {
		on := c.Read(t.Context(), cluster.Query{Brokers: true}).AutoCreate
		return told(on.Known, on.Value, on.Why)
	})
}
