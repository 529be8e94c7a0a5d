package rules

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/phrase"
	"github.com/topicguard/topicguard/internal/topicconfig"
)

const runApply = "Run `topicguard apply`."

var topicRules = []*Rule{
	{
		ID: TopicMissing, Level: finding.Error, reads: topics, check: eachDeclared(checkExists),
		Holds: "The topic exists.",
		Why:   "The first client to name it will fail, or will have it auto-created with the broker's defaults.",
		Fix:   runApply,
	},
	{
		ID: TopicPartitions, Level: finding.Error, reads: topics,
		check: eachTopic(checkPartitions, hasPartitions),
		Holds: "The topic has the declared number of partitions.",
		Why:   "The count limits how many consumers can work at once, and decides where each key goes.",
		Fix:   runApply,
	},
	{
		ID: TopicReplicas, Level: finding.Error, reads: topics,
		check: eachTopic(checkReplicas, hasReplicas),
		Holds: "The topic has the declared replication factor.",
		Why:   "The count decides how many brokers can be lost without losing records.",
		Fix:   "Move replicas with kafka-reassign-partitions, or correct the contract. topicguard does not move data.",
		Notes: "Every partition that is shown is held to it. A partition has extra replicas while it is being reassigned.",
	},
	{
		ID: "topic/offline", Level: finding.Error, reads: topics,
		check: partitionsThat(func(p cluster.Partition) bool { return p.Leader < 0 }, "no leader for %s"),
		Holds: "Every partition has a leader.",
		Why:   "A partition without a leader can be neither written nor read.",
		Fix:   "Bring back a broker that holds one of its in-sync replicas.",
	},
	{
		ID: "topic/under-replicated", Level: finding.Warning, reads: topics,
		check: partitionsThat(func(p cluster.Partition) bool { return len(p.InSync) < len(p.Replicas) }, "replicas are out of sync on %s"),
		Holds: "All replicas of every partition are in sync.",
		Why:   "The next broker to fail may stop writes or lose records.",
		Fix:   "Find the broker that is down or behind.",
	},
	topicName,
	{
		ID: TopicMinISR, Level: finding.Error, reads: configs, lint: eachDeclared(func(j *judge, t *contract.Topic) { lintMinISR(j, t) }), check: eachDeclared(checkMinISR),
		Holds: "min.insync.replicas is at most the replica count.",
		Why:   "Kafka accepts the setting, then refuses every write with acks=all or, in newer versions, quietly requires fewer replicas.",
		Fix:   "Lower min.insync.replicas on the topic, or give it more replicas.",
	},
	topicUndeclared,
}

func hasPartitions(t *contract.Topic) bool { return t.Partitions.IsStated() }
func hasReplicas(t *contract.Topic) bool   { return t.Replicas.IsStated() }

func checkExists(j *judge, t *contract.Topic) {
	if seen := j.snapshot.Topic(t.Name); !seen.Exists.Known {
		j.unknown(t.Pos, about(t, ""), seen.Exists.Why)
	} else if seen.Absent() {
		j.add(t.Pos, about(t, "the topic does not exist"))
	}
}

func checkPartitions(j *judge, t *contract.Topic, seen *cluster.Topic) {
	want, got := t.Partitions, seen.PartitionCount
	if !got.Known {
		j.unknown(want.Pos, about(t, ""), whyNoCounts(got))
		return
	}
	if got.Value == want.Value {
		return
	}
	f := about(t, fmt.Sprintf("has %s, want %d", phrase.Count(got.Value, "partition"), want.Value))
	f.Want, f.Got = strconv.Itoa(want.Value), strconv.Itoa(got.Value)
	if got.Value > want.Value {
		f.Fix = "Kafka cannot remove partitions. Raise the count in the contract, or move to a new topic."
	}
	j.add(want.Pos, f)
}

func whyNoCounts(count cluster.Fact[int]) string {
	return cmp.Or(count.Why, "the saved output does not show the topic's partitions; add that of kafka-topics --describe")
}

func checkReplicas(j *judge, t *contract.Topic, seen *cluster.Topic) {
	want, got := t.Replicas, seen.ReplicaCount
	var odd []int32
	for _, p := range seen.Partitions {
		if len(p.Replicas) != want.Value {
			odd, got = append(odd, p.ID), cluster.Known(len(p.Replicas))
		}
	}
	if !got.Known {
		j.unknown(want.Pos, about(t, ""), whyNoCounts(got))
		return
	}
	if got.Value == want.Value {
		return
	}
	f := about(t, fmt.Sprintf("has %s, want %d", phrase.Count(got.Value, "replica"), want.Value))
	f.Want, f.Got = strconv.Itoa(want.Value), strconv.Itoa(got.Value)
	if len(odd) > 0 && len(odd) < len(seen.Partitions) {
		f.Partitions, f.Message = odd, fmt.Sprintf("the replica count is not %d on %s", want.Value, phrase.Partitions(odd))
	}
	j.add(want.Pos, f)
}

func partitionsThat(broken func(cluster.Partition) bool, message string) func(*judge) {
	return eachTopic(func(j *judge, t *contract.Topic, seen *cluster.Topic) {
		f := about(t, "")
		for _, p := range seen.Partitions {
			if broken(p) {
				f.Partitions = append(f.Partitions, p.ID)
			}
		}
		if f.Partitions != nil {
			f.Message = fmt.Sprintf(message, phrase.Partitions(f.Partitions))
			j.add(t.Pos, f)
		} else if shown := seen.Placement(); !shown.Whole {
			j.unknown(t.Pos, f, shown.Why)
		}
	})
}

func lintMinISR(j *judge, t *contract.Topic) (broken bool) {
	value, ok := t.Value(topicconfig.MinInSync)
	return ok && t.Replicas.IsStated() && judgeMinISR(j, t, value, t.Replicas.Value)
}

func checkMinISR(j *judge, t *contract.Topic) {
	if lintMinISR(j, t) {
		return
	}
	seen, ok := j.present(t)
	if !ok {
		return
	}
	value, replicas := seen.Value(topicconfig.MinInSync), seen.ReplicaCount
	for _, p := range seen.Partitions {
		replicas.Value = min(replicas.Value, len(p.Replicas))
	}
	switch {
	case seen.Lacks(topicconfig.MinInSync), value.Value == "1": // every topic has one replica
	case !value.Known:
		j.unknown(t.Pos, about(t, ""), value.Why)
	case !replicas.Known:
		j.unknown(t.Pos, about(t, ""), whyNoCounts(replicas))
	default:
		judgeMinISR(j, t, value.Value, replicas.Value)
	}
}

func judgeMinISR(j *judge, t *contract.Topic, value string, replicas int) (broken bool) {
	if n, ok := topicconfig.Int(value); ok && n <= int64(replicas) {
		return false
	}
	f := aboutKey(t, topicconfig.MinInSync, fmt.Sprintf("min.insync.replicas is %s, with %s", value, phrase.Count(replicas, "replica")))
	f.Got = value
	j.add(t.PosOf(f.Key), f)
	return true
}
