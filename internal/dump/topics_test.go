package dump_test

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/cluster"
)

const (
	askConfigs = "$ kafka-configs.sh --bootstrap-server b:9092 --describe --entity-type topics"
	askTopics  = "me@box:~$ kafka-topics.sh --bootstrap-server b:9092 --describe"
	dynamic    = "Dynamic configs for topic a are:\n"
	full       = "All configs for topic a are:\n"
	another    = "Dynamic configs for topic b are:\n"
	setTo5     = "  retention.ms=5 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=5}\n"
	setTo6     = "  retention.ms=6 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=6}\n"
	default5   = "  retention.ms=5 sensitive=false synonyms={}\n"
	summary    = "Topic: a\tTopicId: x1\tPartitionCount: 2\tReplicationFactor: 1\tConfigs: "
	counts     = "exists partitions=2 replicas=1"
	timedOut   = "java.util.concurrent.ExecutionException: org.apache.kafka.common.errors.TimeoutException\n"
)

func topicA(s *cluster.Snapshot) *claims { return topicClaims(s.Topic("a")) }

func TestKafkaConfigs(t *testing.T) {
	const whole, part = "exists set:retention.ms=5 all-overrides", "exists set:retention.ms=5"
	checkPastes(t, []paste{
		{"last block", one(dynamic + setTo5), whole},
		{"no last newline", one(dynamic + strings.TrimSuffix(setTo5, "\n")), part},
		{"cut value", one(dynamic + setTo5 + "  segment.ms=86"), part},
		{"cut synonyms", one(dynamic + setTo5 + "  segment.ms=86 sensitive=false synonyms={DYN\n" + another), part},
		{"elided synonyms", one(full + setTo5 + "  segment.ms=86 sensitive=false synonyms={...}\n"), part},
		{"elision", one(dynamic + setTo5 + "...\n" + another), part},
		{"remark", one(dynamic + setTo5 + "# rest omitted\n" + another), part},
		{"lines past an elision", one(dynamic + "...\n" + setTo5), ""},
		{"log line and fence", one("```\n" + dynamic + "[2025-01-01 10:00:00,000] WARN slow...\n" + setTo5 + "```\n"), whole},
		{"bare and last", one(dynamic), ""},
		{"bare, then a block", one(dynamic + another), "exists all-overrides"},
		{"bare, then another tool", one(dynamic + "Consumer group 'g' has no active members.\n"), ""},
		{"bare in a terminal", one(askConfigs + "\n" + dynamic), "exists all-overrides"},
		{"bare with stderr hidden", one(askConfigs + " 2>/dev/null\n" + dynamic + "$\n"), ""},
		{"bare, then an error", one(askConfigs + "\n" + dynamic + timedOut + another), ""},
		{"an error, then bare", one(askConfigs + "\n" + timedOut + dynamic + "$\n"), ""},
		{"bare --all", one(full + another), ""},
		{"--all with few keys", one(full + setTo5 + another), part},
		{"another vendor's --all", one(askConfigs + " --all\n" + full + default5 + "$ \n"), "exists inherited:retention.ms=5 all-overrides all-values"},
		{"head", one(askConfigs + " | head -2\n" + dynamic + setTo5 + "$\n"), part},
		{"grep over many topics", one(askConfigs + " | grep -E 'topic a|retention'\n" + dynamic + setTo5 + "$\n"), ""},
		{"grep over one topic", one(askConfigs + " \\\n --entity-name a | grep retention\n" + setTo5 + "$\n"), part},
		{"sensitive", one(dynamic + "  key=hunter2 sensitive=true synonyms={}\n"), "exists set:key(hidden) all-overrides"},
		{"odd value", one(dynamic + "  k=a=b, {c} sensitive=false synonyms={}\n"), "exists set:k=a=b, {c} all-overrides"},
		{"a broker's lines", one(dynamic + "Dynamic configs for broker 1 are:\n" + default5), "exists all-overrides"},
		{"a group of the same name", one("Dynamic configs for group a are:\n" + default5), ""},
		{"missing", one("The topic 'a' doesn't exist and doesn't have dynamic config.\n"), "absent"},
		{"ZooKeeper", one("Configs for topic 'a' are p=compact,delete,q=1\n"), "exists set:p=compact,delete set:q=1 all-overrides"},
		{"ZooKeeper, cut", one("Configs for topic 'a' are p=1,q=compact"), "exists set:p=1"},
		{"ZooKeeper, listed", one(askConfigs + "\nConfigs for topic 'a' are \n"), "exists all-overrides"},
		{"ZooKeeper, named", one(askConfigs + " --entity-name a\nConfigs for topic 'a' are \n"), ""},
	}, topicA)
}

func TestKafkaTopics(t *testing.T) {
	const row = "\tTopic: a\tPartition: "
	checkPastes(t, []paste{
		{"2.3", one("Topic:a\tPartitionCount:2\tReplicationFactor:1\tConfigs:p=compact,delete,q=\n"), counts + " p=compact,delete q="},
		{"rows", one(summary + "\n" + row + "1\tLeader: none\tReplicas: 2\tIsr: \tElr: 2\tLastKnownElr: \n" + row + "0\tLeader: 1\tReplicas: 1,2\tIsr: 1\n"),
			counts + " 0@1[1 2][1] 1@-1[2][]"},
		{"reassigning", one(row + "0\tLeader: 1\tReplicas: 1,2\tIsr: 1\tAdding Replicas: 2\tRemoving Replicas: \n"), "exists 0@1[1 2][1]"},
		{"cut row", one(summary + "\n" + row + "0\tLeader: 1\tReplicas: 1,2\tIsr: 1"), counts},
		{"cut value", one(summary + "p=1,q=60"), counts + " p=1"},
		{"elided value", one(summary + "p=1,q=60...\n"), counts + " p=1"},
		{"wrapped value", one(summary + "p=1,q=60\n00\n"), counts + " p=1"},
		{"prompt stuck to a value", one(summary + "p=1,q=60me@box:~$\n"), counts + " p=1"},
		{"through cut", one(askTopics + " | cut -c1-80\n" + summary + "p=1,q=60\n"), counts + " p=1"},
		{"wrapped at commas", one("Topic: a  TopicId: x\nPartitionCount: 2  ReplicationFactor: 1\nConfigs:\np=1,\nq=2\n...\n"), counts + " p=1 q=2"},
		{"sensitive", one(summary + "p=null\n"), counts + " p(hidden)"},
		{"too many partitions", one("Topic: a PartitionCount: 99999999999 ReplicationFactor: 1 Configs:\n"), "exists replicas=1"},
		{"being deleted", one(summary + "p=1\tMarkedForDeletion: true\n"), ""},
		{"missing on 4.4", one("Error while executing topic command : Topic 'a' does not exist as expected\n"), "absent"},
		{"missing on 3.9", one("Error while executing topic command : Topic 'Optional[a]' does not exist as expected\n"), "absent"},
		{"failed", one("Error while executing topic command : Timed out\n"), ""},
	}, topicA)
}

func TestMergedTopics(t *testing.T) {
	checkPastes(t, []paste{
		{"inherited", []string{summary + "retention.ms=5\n", dynamic + another}, counts + " inherited:retention.ms=5 all-overrides"},
		{"set", []string{summary + "retention.ms=5\n", dynamic + setTo5}, counts + " set:retention.ms=5 all-overrides"},
		{"failed, then whole", []string{dynamic, dynamic + setTo5}, "exists set:retention.ms=5 all-overrides"},
		{"changed", []string{dynamic + setTo5, dynamic + setTo6, dynamic + setTo5}, "exists"},
		{"added", []string{dynamic + another, dynamic + setTo5}, "exists"},
		{"added after kafka-topics", []string{summary + "\n", dynamic + setTo5}, counts},
		{"pinned", []string{full + default5, dynamic + setTo5}, "exists retention.ms=5"},
		{"grown", []string{summary + "\n", strings.Replace(summary, "Count: 2", "Count: 3", 1) + "\n"}, "exists replicas=1"},
		{"created", []string{summary + "\n", "The topic 'a' doesn't exist and doesn't have dynamic config.\n"}, ""},
	}, topicA)
}

func TestRealTopics(t *testing.T) {
	for _, version := range []string{"3.9", "4.4"} {
		s := read(t, fixture(t, version+"/topics"), fixture(t, version+"/configs-dynamic"), fixture(t, version+"/configs-all"))
		got := topicClaims(s.Topic("orders")).String()
		for _, want := range []string{
			"exists partitions=3 replicas=1 0@1[1][1] 1@1[1][1] 2@1[1][1] set:cleanup.policy=compact,delete ",
			" inherited:file.delete.delay.ms=100 ", " set:retention.ms=86400000 ", " all-overrides all-values",
		} {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q in %s", version, want, got)
			}
		}
		if strings.Contains(topicClaims(s.Topic("plain")).String(), "set:") || !s.Topic("__consumer_offsets").Internal {
			t.Errorf("%s: wrong plain or internal topic", version)
		}
	}
}

func TestLineLostFromOneBlock(t *testing.T) {
	s := read(t, strings.Replace(fixture(t, "4.4/configs-all"), "  compression.gzip.level=-1 sensitive=false synonyms={DEFAULT_CONFIG:compression.gzip.level=-1}\n", "", 1))
	if s.Topic("plain").Effective.Whole || !s.Topic("orders").Effective.Whole {
		t.Errorf("plain: %v, orders: %v", s.Topic("plain").Effective, s.Topic("orders").Effective)
	}
}

func TestListing(t *testing.T) {
	const output = "\n" + summary + "\n"
	for text, want := range map[string]bool{
		askTopics + output + "me@box:~$ ":                 true,
		askConfigs + "\n" + dynamic + setTo5 + "$\n":      true,
		askTopics + output:                                false,
		output + "$\n":                                    false,
		askTopics + "\n--topic a" + output + "$\n":        false,
		askTopics + " | head" + output + "$\n":            false,
		askTopics + output + "...\n$\n":                   false,
		askTopics + output + timedOut + "$\n":             false,
		askTopics + " --exclude-internal" + output + "$ ": false,
	} {
		if got := read(t, text).Listing.Whole; got != want {
			t.Errorf("whole is %v for %q", got, text)
		}
	}
}

func TestBrokers(t *testing.T) {
	broker := func(id, create, partitions string) string {
		return "All configs for broker " + id + " are:\n  auto.create.topics.enable=" + create +
			" sensitive=false synonyms={}\n  num.partitions=" + partitions + " sensitive=false synonyms={}\n"
	}
	checkPastes(t, []paste{
		{"all off", []string{broker("1", "false", "1"), broker("2", "false", "1")}, "create=false partitions=1"},
		{"one on", []string{broker("1", "false", "1"), broker("2", "true", "6")}, "create=true partitions=6"},
		{"one cut", []string{broker("1", "false", "1"), "All configs for broker 2 are:\n"}, "partitions=1"},
		{"before and after", []string{broker("1", "true", "1"), broker("1", "false", "1")}, "partitions=1"},
		{"without --all", one("Dynamic configs for broker 1 are:\nDefault configs for brokers in the cluster are:\n" + default5), ""},
	}, func(s *cluster.Snapshot) *claims {
		c := &claims{}
		c.add(s.AutoCreate.Known, "create=%v", s.AutoCreate.Value)
		c.add(s.DefaultPartitions.Known, "partitions=%d", s.DefaultPartitions.Value)
		c.add(len(s.Topics) > 0, "topics")
		return c
	})
}
