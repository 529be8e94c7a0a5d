package dump_test

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/model/cluster"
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
	row        = "\tTopic: a\tPartition: "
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
		{"elided in a value", one(dynamic + setTo5 + "  k=a,...,z sensitive=false synonyms={}\n" + another), part},
		{"elided source", one(dynamic + setTo5 + "  k=1 sensitive=false synonyms={DYNAMIC…:k=1}\n" + another), part},
		{"the end of a wrapped line", one(dynamic + setTo5 + "delete sensitive=false synonyms={}\n" + another), part},
		{"lines past a cut one", one(dynamic + "  k=1 sensitive=false syn\n" + setTo5 + another), part},
		{"a header stuck to a cut line", one(dynamic + "  k=1 sensitive=fal" + another + setTo5), ""},
		{"a quoted line", one(dynamic + setTo5 + "> k=1 sensitive=false synonyms={}\n" + another), part},
		{"an elision as a comment", one(dynamic + setTo5 + "# ...\n" + another), part},
		{"then an error", one(dynamic + setTo5 + timedOut), part},
		{"elision", one(dynamic + setTo5 + "...\n" + another), part},
		{"remark", one(dynamic + setTo5 + "# rest omitted\n" + another), part},
		{"a remark like a flag", one(askConfigs + "\n" + dynamic + setTo5 + "--snip--\n" + another), part},
		{"lines past an elision", one(dynamic + "...\n" + setTo5), ""},
		{"log line and fence", one("```\n" + dynamic + "[2025-01-01 10:00:00,000] WARN slow...\n" + setTo5 + "```\n"), whole},
		{"bare and last", one(dynamic), ""},
		{"bare, then a block", one(dynamic + another), "exists all-overrides"},
		{"bare, then another tool", one(dynamic + "Consumer group 'g' has no active members.\n"), ""},
		{"bare in a terminal", one(askConfigs + "\n" + dynamic), "exists all-overrides"},
		{"bare with stderr hidden", one(askConfigs + " 2>/dev/null\n" + dynamic + "$\n"), ""},
		{"bare, stderr hidden on the next line", one(askConfigs + " \\\n 2>/dev/null\n" + dynamic + "$\n"), ""},
		{"bare, then an error", one(askConfigs + "\n" + dynamic + timedOut + another), ""},
		{"an error, then bare", one(askConfigs + "\n" + timedOut + dynamic + "$\n"), ""},
		{"bare, with no last newline", one(askConfigs + "\n" + strings.TrimSpace(dynamic)), ""},
		{"bare, under another command", one(askTopics + "\n" + dynamic), ""},
		{"bare --all", one(full + another), ""},
		{"--all with few keys", one(full + setTo5 + another), part},
		{"another vendor's --all", one(askConfigs + " --all\n" + full + default5 + "$ \n"), "exists inherited:retention.ms=5 all-overrides all-values"},
		{"another vendor's --all, unfinished", one(askConfigs + " --all\n" + full + default5), "exists inherited:retention.ms=5"},
		{"head", one(askConfigs + " | head -2\n" + dynamic + setTo5 + "$\n"), part},
		{"grep over many topics", one(askConfigs + " | grep -E 'topic a|retention'\n" + dynamic + setTo5 + "$\n"), ""},
		{"grep over one topic", one(askConfigs + " \\\n --entity-name a | grep retention\n" + setTo5 + "$\n"), part},
		{"grep with context", one(askConfigs + " | grep -A1 'topic a'\n" + dynamic + setTo5 + "$\n"), part},
		{"header left out", one(askConfigs + " --entity-name a\n" + setTo5 + "$\n"), part},
		{"header left out, with --topic=", one("$ kafka-configs --topic=a --describe\n" + setTo5 + "$\n"), part},
		{"sensitive", one(dynamic + "  key=hunter2 sensitive=true synonyms={}\n"), "exists set:key(hidden) all-overrides"},
		{"odd value", one(dynamic + "  k=a=b, {c} sensitive=false synonyms={}\n"), "exists set:k=a=b, {c} all-overrides"},
		{"a broker's lines", one(dynamic + "Dynamic configs for broker 1 are:\n" + default5), "exists all-overrides"},
		{"a group of the same name", one("Dynamic configs for group a are:\n" + default5), ""},
		{"missing", one("The topic 'a' doesn't exist and doesn't have dynamic config.\n"), "absent"},
		{"ZooKeeper", one("Configs for topic 'a' are p=compact,delete,q=1\n"), "exists set:p=compact,delete set:q=1 all-overrides"},
		{"ZooKeeper, cut", one("Configs for topic 'a' are p=1,q=compact"), "exists set:p=1"},
		{"ZooKeeper, wrapped", one("Configs for topic 'a' are p=1,q=60\n00\n...\n"), "exists set:p=1"},
		{"ZooKeeper, cut before its values", one(askConfigs + "\nConfigs for topic 'a' are"), ""},
		{"ZooKeeper, listed", one(askConfigs + "\nConfigs for topic 'a' are \n"), "exists all-overrides"},
		{"ZooKeeper, named", one(askConfigs + " --entity-name a\nConfigs for topic 'a' are \n"), ""},
	}, topicA)
}

func TestKafkaTopics(t *testing.T) {
	checkPastes(t, []paste{
		{"2.3", one("Topic:a\tPartitionCount:2\tReplicationFactor:1\tConfigs:p=compact,delete,q=\n"), counts + " p=compact,delete q="},
		{"rows", one(summary + "\n" + row + "1\tLeader: none\tReplicas: 2\tIsr: \tElr: 2\tLastKnownElr: \n" + row + "0\tLeader: 1\tReplicas: 1,2\tIsr: 1\n"),
			counts + " 0@1[1 2][1] 1@-1[2][]"},
		{"reassigning", one(row + "0\tLeader: 1\tReplicas: 1,2\tIsr: 1\tAdding Replicas: 2\tRemoving Replicas: \n"), "exists 0@1[1 2][1]"},
		{"cut row", one(summary + "\n" + row + "0\tLeader: 1\tReplicas: 1,2\tIsr: 1"), counts},
		{"elided leader", one(row + "0 Leader: ... Replicas: 1 Isr: 1\n" + summary + "\n"), counts},
		{"elided partition", one(row + "... Leader: 1 Replicas: 1 Isr: 1\n" + summary + "\n"), counts},
		{"elided replicas", one(row + "0 Leader: 1 Replicas: 1,... Isr: 1\n" + summary + "\n"), counts},
		{"elided in-sync replicas", one(row + "0 Leader: 1 Replicas: 1,2 Isr: 1,...\n" + summary + "\n"), counts},
		{"elided column", one(row + "0 Leader: 1 ... Isr: 1\n" + summary + "\n"), counts},
		{"no leader on 2.3", one(row + "0 Leader: -1 Replicas: 1 Isr:\n"), "exists 0@-1[1][]"},
		{"reassigning, none in sync", one(row + "0 Leader: none Replicas: 1,2 Isr: Adding Replicas: 2\n"), "exists 0@-1[1 2][]"},
		{"wrapped count", one("Topic: a PartitionCount: 1\n2 ReplicationFactor: 1 Configs:\n"), "exists"},
		{"counts alone", one("Topic: a PartitionCount: 2 ReplicationFactor: 1\n"), counts},
		{"another's configs past an elision", one("Topic: a PartitionCount: 2 ReplicationFactor: 1\n...\nConfigs: p=1\n"), counts},
		{"another's configs past the rows", one("Topic: a PartitionCount: 2 ReplicationFactor: 1\n" + row + "0 Leader: 1 Replicas: 1 Isr: 1\nConfigs: p=1\n"), counts + " 0@1[1][1]"},
		{"a value with a space", one(summary + "p=1,q=a b\n"), counts + " p=1"},
		{"cut value", one(summary + "p=1,q=60"), counts + " p=1"},
		{"elided value", one(summary + "p=1,q=60...\n"), counts + " p=1"},
		{"wrapped value", one(summary + "p=1,q=60\n00\n"), counts + " p=1"},
		{"prompt stuck to a value", one(summary + "p=1,q=60me@box:~$\n"), counts + " p=1"},
		{"through cut", one(askTopics + " | cut -c1-80\n" + summary + "p=1,q=60\n"), counts + " p=1"},
		{"wrapped at commas", one("Topic: a  TopicId: x\nPartitionCount: 2  ReplicationFactor: 1\nConfigs:\np=1,\nq=2\n...\n"), counts + " p=1 q=2"},
		{"a value with = in it", one(summary + "p=a,b:c=d,q=1\n"), counts + " p=a,b:c=d q=1"},
		{"no partitions", one("Topic: a PartitionCount: 0 ReplicationFactor: 1 Configs:\n"), "exists replicas=1"},
		{"impossible numbers", one(row + "-1 Leader: 1 Replicas: 1 Isr: 1\n" + row + "2000000000 Leader: 1 Replicas: 1 Isr: 1\n" + summary + "\n"), counts},
		{"sensitive", one(summary + "p=null\n"), counts + " p(hidden)"},
		{"too many partitions", one("Topic: a PartitionCount: 99999999999 ReplicationFactor: 1 Configs:\n"), "exists replicas=1"},
		{"being deleted", one(summary + "p=1\tMarkedForDeletion: true\n"), ""},
		{"missing on 4.4", one("Error while executing topic command : Topic 'a' does not exist as expected\n"), "absent"},
		{"missing on 3.9", one("Error while executing topic command : Topic 'Optional[a]' does not exist as expected\n"), "absent"},
		{"failed", one("Error while executing topic command : Timed out\n"), ""},
	}, topicA)
}

func TestMergedTopics(t *testing.T) {
	const placed = row + "0 Leader: 1 Replicas: 1,2 Isr: 1,2\n"
	allOf := func(lines string) string { return askConfigs + " --all\n" + full + lines + "$\n" }
	checkPastes(t, []paste{
		{"inherited", []string{summary + "retention.ms=5\n", dynamic + another}, counts + " inherited:retention.ms=5 all-overrides"},
		{"set", []string{summary + "retention.ms=5\n", dynamic + setTo5}, counts + " set:retention.ms=5 all-overrides"},
		{"failed, then whole", []string{dynamic, dynamic + setTo5}, "exists set:retention.ms=5 all-overrides"},
		{"changed", []string{dynamic + setTo5, dynamic + setTo6, dynamic + setTo5}, "exists"},
		{"added", []string{dynamic + another, dynamic + setTo5}, "exists"},
		{"added after kafka-topics", []string{summary + "\n", dynamic + setTo5}, counts},
		{"pinned", []string{full + default5, dynamic + setTo5}, "exists retention.ms=5"},
		{"grown", []string{summary + "\n", strings.Replace(summary, "Count: 2", "Count: 3", 1) + "\n"}, "exists replicas=1"},
		{"a row past the count", []string{summary + "\n", row + "2 Leader: 1 Replicas: 1 Isr: 1\n"}, "exists replicas=1 2@1[1][1]"},
		{"new leader", []string{placed, strings.Replace(placed, "Leader: 1", "Leader: 2", 1), placed}, "exists"},
		{"new replica", []string{placed, strings.Replace(placed, "Replicas: 1,2", "Replicas: 1,2,3", 1)}, "exists"},
		{"fell out of sync", []string{placed, strings.Replace(placed, "Isr: 1,2", "Isr: 1", 1)}, "exists"},
		{"new default", []string{allOf(default5), allOf(strings.Replace(default5, "=5", "=6", 1))}, "exists all-overrides"},
		{"a key that --all lacks", []string{allOf(default5), summary + "p=1\n"}, counts + " inherited:retention.ms=5 all-overrides"},
		{"no origin shown", []string{summary + "p=1\n", summary + "p=1\n"}, counts + " p=1"},
		{"hidden in one", []string{summary + "retention.ms=null\n", dynamic + setTo5}, counts + " set:retention.ms(hidden) all-overrides"},
		{"a cut summary lacks nothing", []string{summary + "p=1", dynamic + setTo5}, counts + " set:retention.ms=5 all-overrides"},
		{"nor does one without configs", []string{"Topic: a PartitionCount: 2 ReplicationFactor: 1\n", dynamic + setTo5}, counts + " set:retention.ms=5 all-overrides"},
		{"created", []string{summary + "\n", "The topic 'a' doesn't exist and doesn't have dynamic config.\n"}, ""},
	}, topicA)
}

// A file that was cut between two lines looks whole, so its last block is whole but not certain.
func TestLastBlockIsDoubted(t *testing.T) {
	for _, c := range []struct {
		files   []string
		certain bool
	}{
		{one(dynamic + setTo5), false},
		{one(dynamic + setTo5 + another), true},
		{one(askConfigs + "\n" + dynamic), true},
		{[]string{dynamic + setTo5 + "$\n", dynamic + setTo5}, true},
	} {
		if got := read(t, c.files...).Topic("a").Overrides; !got.Whole || got.Certain() != c.certain {
			t.Errorf("%q: got %+v", c.files, got)
		}
	}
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
		askTopics + output + "me@box:~$ ":                                             true,
		askConfigs + "\n" + dynamic + setTo5 + "$\n":                                  true,
		askTopics + output:                                                            false,
		output + "$\n":                                                                false,
		askTopics + "\n--topic a" + output + "$\n":                                    false,
		askTopics + " | head" + output + "$\n":                                        false,
		askTopics + output + "...\n$\n":                                               false,
		askTopics + output + timedOut + "$\n":                                         false,
		askTopics + " \\\n  -x --topic a" + output + "$\n":                            false,
		askTopics + "\n$\n":                                                           false,
		askConfigs + "\n" + dynamic + "  k=1 sensitive=fa\n" + another + "$\n":        false,
		askTopics + output + "...\n" + dynamic + setTo5 + "$\n":                       false,
		"$ kafka-topics --list" + output + "$\n":                                      false,
		"$ kafka-configs --describe --entity-type users\n" + dynamic + setTo5 + "$\n": false,
		askTopics + "\n..." + output + "$\n":                                          false,
		askTopics + " --exclude-internal" + output + "$ ":                             false,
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
		{"another's partitions past an elision", one(strings.Replace(broker("1", "true", "6"), "  num", "...\n  num", 1)), "create=true"},
		{"other keys", one(broker("1", "false", "1") + "  delete.topic.enable=true sensitive=false synonyms={}\n  num.io.threads=8 sensitive=false synonyms={}\n"), "create=false partitions=1"},
		{"before and after, and another", []string{broker("1", "true", "1"), broker("1", "false", "1"), broker("2", "false", "1")}, "partitions=1"},
		{"unlike", []string{broker("1", "false", "1"), broker("1", "false", "2"), broker("2", "false", "1")}, "create=false"},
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
