package kafka

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func TestAChangeWithNoAnswerHasFailed(t *testing.T) {
	invalid := kerr.InvalidRequest.Code
	all := func(create func(*kmsg.CreateTopicsResponse), grow func(*kmsg.CreatePartitionsResponse), set func(*kmsg.IncrementalAlterConfigsResponse)) fault {
		return both(answering(create), both(answering(grow), answering(set)))
	}
	checkOutcomes(t, []outcome{
		{"sound", sound, "(<nil>;){3}"},
		{"refused", all(
			func(r *kmsg.CreateTopicsResponse) { r.Topics[0].ErrorCode = invalid },
			func(r *kmsg.CreatePartitionsResponse) { r.Topics[0].ErrorCode = invalid },
			func(r *kmsg.IncrementalAlterConfigsResponse) { r.Resources[0].ErrorCode = invalid },
		), `(.*\(INVALID_REQUEST\);){3}`},
		{"left out", all(
			func(r *kmsg.CreateTopicsResponse) { r.Topics = nil },
			func(r *kmsg.CreatePartitionsResponse) { r.Topics = nil },
			func(r *kmsg.IncrementalAlterConfigsResponse) { r.Resources = nil },
		), "(the broker left it out of its answer;){3}"},
		{"hung up", both(hangingUp(kmsg.CreateTopics), both(hangingUp(kmsg.CreatePartitions), hangingUp(kmsg.IncrementalAlterConfigs))), "([^<]+;){3}"},
	}, func(t *testing.T, c *Client) any {
		return fmt.Sprintf("%v;%v;%v;", c.Create(t.Context(), []Change{{Topic: "b"}}, false)["b"],
			c.Grow(t.Context(), []Change{{Topic: "a", Partitions: 3}}, false)["a"],
			c.Set(t.Context(), []Change{{Topic: "a", Config: map[string]string{"retention.ms": "5"}}}, false)["a"])
	})
}

func TestADryChangeChangesNothing(t *testing.T) {
	c, ctx := faulty(t, sound), t.Context()
	failed := len(c.Create(ctx, []Change{{Topic: "b"}}, true)) + len(c.Grow(ctx, []Change{{Topic: "a", Partitions: 3}}, true)) +
		len(c.Set(ctx, []Change{{Topic: "a", Config: map[string]string{"retention.ms": "5"}}}, true))
	s := c.Read(ctx, cluster.Query{Topics: []string{"a", "b"}, Configs: []string{"a"}})
	if a := s.Topic("a"); failed > 0 || !s.Topic("b").Absent() || a.PartitionCount.Value != 2 || a.Config["retention.ms"].Origin != cluster.Inherited {
		t.Errorf("%d failed; a is %+v, b is %+v", failed, a, s.Topic("b"))
	}
}

func TestARefusalOfTheRequestIsNoneOfTheChange(t *testing.T) {
	refusing := func(err *kerr.Error, when func(topics int) bool) fault {
		return answering(func(r *kmsg.CreateTopicsResponse) {
			if when(len(r.Topics)) {
				for i := range r.Topics {
					r.Topics[i].ErrorCode = err.Code
				}
			}
		})
	}
	var asked atomic.Bool
	checkOutcomes(t, []outcome{
		{"not the controller", both(secondBroker, refusing(kerr.NotController, func(int) bool { return !asked.Swap(true) })), "0 failed"},
		{"too large a batch", refusing(kerr.PolicyViolation, func(topics int) bool { return topics > 1 }), "0 failed"},
		{"a policy", refusing(kerr.PolicyViolation, func(int) bool { return true }), "2 failed"},
	}, func(t *testing.T, c *Client) any {
		return fmt.Sprint(len(c.Create(t.Context(), []Change{{Topic: "b"}, {Topic: "c"}}, true)), " failed")
	})
}

func TestABrokerThatLacksNewPartitionsLags(t *testing.T) {
	c := faulty(t, secondBroker)
	for count, lags := range map[int]bool{2: false, 3: true} {
		if got := c.Within(time.Minute).Lagging(t.Context(), map[string]int{"a": count}); got >= 0 != lags {
			t.Errorf("%d partitions: got broker %d", count, got)
		}
	}
}
