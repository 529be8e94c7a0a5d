package kafka

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func listingOffsets(edit func(*kmsg.ListOffsetsResponseTopic)) fault {
	return answering(func(r *kmsg.ListOffsetsResponse) { edit(&r.Topics[0]) })
}

var offsetRefused = listingOffsets(func(t *kmsg.ListOffsetsResponseTopic) { t.Partitions[0].ErrorCode = kerr.OffsetNotAvailable.Code })

func TestOffsetsAreOfEveryPartitionOrOfNone(t *testing.T) {
	checkOutcomes(t, []outcome{
		{"sound", sound, "2 <nil>"},
		{"denied", topicDenied, "0 TOPIC_AUTHORIZATION_FAILED.*"},
		{"no metadata", hangingUp(kmsg.Metadata), "0 [^<].*"},
		{"no leader", noLeader, "0 LEADER_NOT_AVAILABLE.*"},
		{"one refused", offsetRefused, "0 OFFSET_NOT_AVAILABLE.*"},
		{"one left out", listingOffsets(func(t *kmsg.ListOffsetsResponseTopic) { t.Partitions = t.Partitions[1:] }), "0 .*left it out.*"},
		{"hung up", hangingUp(kmsg.ListOffsets), "0 [^<].*"},
		{"a leader that lags", describing(func(t *kmsg.MetadataResponseTopic) { t.Partitions[0].LeaderEpoch++ }), "0 UNKNOWN_LEADER_EPOCH.*"},
	}, func(t *testing.T, c *Client) any {
		found, failed := c.Offsets(t.Context(), []string{"a"}, LogStart, LogEnd)
		return fmt.Sprint(len(found["a"]), failed["a"])
	})
}

func TestTheStableEndIsBeforeAnOpenTransaction(t *testing.T) {
	c := faulty(t, func(s *stage) {
		k, err := kgo.NewClient(append(Options([]string{s.Addr}, time.Minute), kgo.TransactionalID("open"))...)
		must(t, err)
		t.Cleanup(k.Close)
		must(t, k.BeginTransaction())
		must(t, k.ProduceSync(t.Context(), &kgo.Record{Topic: "a"}).FirstErr())
	})
	found, failed := c.Offsets(t.Context(), []string{"a"}, StableEnd, LogEnd)
	must(t, failed["a"])
	if got := found["a"][0]; got[0].Offset != 1 || got[1].Offset != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestLeadersAreOfEveryPartitionOrOfNone(t *testing.T) {
	numbered := func(id int32) fault {
		return describing(func(t *kmsg.MetadataResponseTopic) { t.Partitions[0].Partition = id })
	}
	checkOutcomes(t, []outcome{
		{"sound", sound, "2 <nil>"},
		{"missing", topicMissing, "none <nil>"},
		{"denied", topicDenied, "none TOPIC_AUTHORIZATION_FAILED.*"},
		{"left out", noTopics, "none .*left it out.*"},
		{"a gap", numbered(2), "none .*left it out.*"},
		{"a negative partition", numbered(-1), "none .*left it out.*"},
		{"hung up", hangingUp(kmsg.Metadata), "none [^<].*"},
	}, func(t *testing.T, c *Client) any {
		_, leaders, err := c.Leaders(t.Context(), "a")
		if leaders == nil {
			return fmt.Sprint("none ", err)
		}
		return fmt.Sprint(len(leaders), err)
	})
}

func TestOnlyALeaderSaysWhereAnEpochEnds(t *testing.T) {
	type response = kmsg.OffsetForLeaderEpochResponse
	checkOutcomes(t, []outcome{
		{"sound", sound, "1"},
		{"denied", topicDenied, "unknown: TOPIC_AUTHORIZATION_FAILED.*"},
		{"missing", topicMissing, "unknown: LEADER_NOT_AVAILABLE.*"},
		{"no leader", noLeader, "unknown: LEADER_NOT_AVAILABLE.*"},
		{"refused", answering(func(r *response) { r.Topics[0].Partitions[0].ErrorCode = kerr.FencedLeaderEpoch.Code }), "unknown: FENCED_LEADER_EPOCH.*"},
		{"topic left out", answering(func(r *response) { r.Topics = nil }), "unknown: .*left it out.*"},
		{"partition left out", answering(func(r *response) { r.Topics[0].Partitions = nil }), "unknown: .*left it out.*"},
		{"hung up", hangingUp(kmsg.OffsetForLeaderEpoch), "unknown: .*"},
	}, func(t *testing.T, c *Client) any {
		end, err := c.EpochEnd(t.Context(), "a", 0, 0)
		return told(err == nil, end, fmt.Sprint(err))
	})
}

func TestWhatWasNotMeasuredIsNotEmpty(t *testing.T) {
	checkOutcomes(t, []outcome{
		{"sound", sound, "1 records, 0 expired, 2 sizes"},
		{"no offsets", offsetRefused, "(unknown: the broker answered OFFSET_NOT_AVAILABLE [a-z]+(, )?){3}"},
		{"sizes denied", answering(func(r *kmsg.DescribeLogDirsResponse) { r.ErrorCode = kerr.ClusterAuthorizationFailed.Code }), "1 records, 0 expired, unknown: permission denied.*"},
		{"a size left out", answering(func(r *kmsg.DescribeLogDirsResponse) {
			a := &r.Dirs[0].Topics[0]
			a.Partitions = a.Partitions[1:]
		}), "1 records, 0 expired, unknown: .*every partition's size.*"},
		{"hung up on sizes", hangingUp(kmsg.DescribeLogDirs), "1 records, 0 expired, unknown: .*"},
	}, func(t *testing.T, c *Client) any {
		d := c.Measure(t.Context(), map[string]cluster.Limits{"a": {Millis: -1}})["a"]
		return fmt.Sprintf("%s records, %s expired, %s sizes", told(d.Records.Known, d.Records.Value, d.Records.Why),
			told(d.Expired.Known, d.Expired.Value, d.Expired.Why), told(d.Bytes.Known, len(d.Bytes.Value), d.Bytes.Why))
	})
}
