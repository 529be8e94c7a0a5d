package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// holdForPolicies holds each step that would bring about a breach, and returns those breaches.
// One that is there already, and that the step leaves as it is, holds nothing.
func (ch change) holdForPolicies(c *contract.Contract, s *cluster.Snapshot, e Evidence, moves []Move, sel rules.Selection) (found []finding.Finding) {
	if len(c.Policies) == 0 || ch.find(Delete) != nil {
		return nil
	}
	would := ch.afterSteps(moves)
	if ch.find(Create) != nil {
		would = asCreated(ch.declared, e.Defaults, s.Racks)
	}
	for _, f := range rules.Breaches(c, sel, ch.declared, would, s.Racks, ch.now) {
		if f.Level == finding.Unknown && e.Preview {
			continue
		}
		f.Message = strings.NewReplacer(f.Key+" is ", f.Key+" would be ", " are in ", " would be in ").Replace(f.Message)
		o := Obstacle{WaitsForPolicy, "it would break " + f.Rule + ": " + f.Message, f.Fix}
		if f.Level == finding.Unknown {
			o.Lacks, o.Remedy = "it may break "+f.Rule+", since its "+f.Key+" would not be known ("+f.Cause+")", "Declare "+f.Key+" for the topic."
		}
		blocked := false
		for i := range ch.steps {
			if ch.bringsAbout(ch.steps[i], f) {
				ch.steps[i].block(o)
				blocked = true
			}
		}
		if blocked && f.Level != finding.Unknown {
			found = append(found, f)
		}
	}
	return found
}

func (ch change) bringsAbout(step Step, f finding.Finding) bool {
	switch step.Action {
	case Grow:
		return f.Key == rules.CausePartitions && f.Cause != "required"
	case Replicate:
		return (f.Key == rules.CauseReplicas || f.Key == rules.CauseRacks && f.Level != finding.Unknown) && f.Cause != "required"
	case Set, Unset: // a topic's keys wait together
		return ch.set(f.Key) != nil && f.Cause != "required"
	}
	return f.Key != rules.CauseRacks || f.Level != finding.Unknown // one partition stands for all, so their placement reads as partial
}

func (ch change) afterSteps(moves []Move) *cluster.Topic {
	would := *ch.seen
	would.Config, would.Partitions = maps.Clone(would.Config), slices.Clone(would.Partitions)
	if would.Config == nil {
		would.Config = map[string]cluster.Setting{}
	}
	for _, step := range ch.steps {
		switch {
		case step.Action == Grow:
			would.PartitionCount = cluster.Known(step.Partitions.To)
		case step.Action == Replicate && moves == nil:
			would.ReplicaCount, would.Partitions = cluster.Known(step.Replicas), nil
		case step.Action == Unset && step.To == "":
			would.Effective = cluster.Partial("the brokers do not show the value that it falls back to")
			delete(would.Config, step.Key)
		case step.changesValue():
			would.Config[step.Key] = cluster.Setting{Value: step.To}
		}
	}
	for _, m := range moves {
		would.Partitions[m.Partition].Replicas = m.To
	}
	return &would
}

// asCreated is the topic that the brokers would make. They put the replicas of a partition in as many racks as they can.
func asCreated(t *contract.Topic, defaults cluster.Defaults, racks map[int32]string) *cluster.Topic {
	count := func(declared contract.Stated[int], fallback cluster.Fact[int]) cluster.Fact[int] {
		if declared.IsStated() {
			return cluster.Known(declared.Value)
		}
		fallback.Why = cmp.Or(fallback.Why, "the brokers' default was not read")
		return fallback
	}
	would := &cluster.Topic{
		Exists: cluster.Known(true), PartitionCount: count(t.Partitions, defaults.Partitions), ReplicaCount: count(t.Replicas, defaults.Replicas),
		Config: map[string]cluster.Setting{}, Effective: cluster.Partial(cmp.Or(defaults.Why, "the brokers do not show one default for it")),
	}
	for key, value := range defaults.Config {
		would.Config[key] = cluster.Setting{Value: value}
	}
	for key, setting := range t.Config {
		would.Config[key] = cluster.Setting{Value: setting.Value}
	}
	if n := would.ReplicaCount.Value; would.ReplicaCount.Known && n <= len(racks) {
		would.Partitions = []cluster.Partition{{Replicas: acrossRacks(racks)[:n]}}
	}
	return would
}

// acrossRacks orders brokers so that each rack has one before any has two.
func acrossRacks(racks map[int32]string) []int32 {
	ids, turn, taken := slices.Sorted(maps.Keys(racks)), map[int32]int{}, map[string]int{}
	for _, id := range ids {
		turn[id] = taken[racks[id]]
		taken[racks[id]]++
	}
	slices.SortStableFunc(ids, func(a, b int32) int { return turn[a] - turn[b] })
	return ids
}
