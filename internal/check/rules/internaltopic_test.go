package rules

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func TestAnInternalTopicIsHeldToWhatItsAppNeeds(t *testing.T) {
	table, repartition := cluster.InternalTopic{Name: "i", Changelog: true}, cluster.InternalTopic{Name: "i"}
	window := cluster.InternalTopic{Name: "i", Changelog: true, Partitions: 2, Config: map[string]string{"cleanup.policy": "compact,delete", "retention.ms": "1000"}}
	for _, c := range []struct {
		needs             cluster.InternalTopic
		policy, retention string // a retention of its own, or ""
		partitions        int
		want              string
	}{
		{table, "compact", "", 2, ""},
		{table, "delete", "1000", 2, "cleanup-policy"},
		{table, "compact,delete", "", 2, "cleanup-policy"},
		{table, "delete,compact", "1000", 2, ""}, // it may be a window's
		{repartition, "delete", "-1", 2, ""},
		{repartition, "compact", "-1", 2, "cleanup-policy"},
		{window, "compact", "1", 2, ""},
		{window, "compact,delete", "-1", 2, ""},
		{window, "compact,delete", "999", 3, "partitions retention"},
		{window, "", "", 0, "missing"},
	} {
		s, topic := cluster.New(), &cluster.Topic{Exists: cluster.Known(c.partitions > 0), PartitionCount: cluster.Known(c.partitions), Overrides: cluster.Whole()}
		topic.Config = map[string]cluster.Setting{"cleanup.policy": {Value: c.policy, Origin: cluster.OnTopic}}
		if c.retention != "" {
			topic.Config["retention.ms"] = cluster.Setting{Value: c.retention, Origin: cluster.OnTopic}
		}
		s.Topics["i"] = topic
		s.Groups["g"] = &cluster.Group{Exists: cluster.Known(true), Streams: &cluster.StreamsApp{Internal: []cluster.InternalTopic{c.needs}, Listed: cluster.Whole()}}
		var causes []string
		for _, f := range Check(parse(t, "groups: {g: {}}"), s, Selection{}.Only(groupInternal.ID), today) {
			causes = append(causes, f.Cause)
		}
		if got := strings.Join(causes, " "); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
