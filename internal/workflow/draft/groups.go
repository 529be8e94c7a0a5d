package draft

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

func (v survey) group(name string, seen *cluster.Group) {
	switch {
	case seen.Absent(), !picked(v.filter.Groups, name):
	case v.filter.Groups == nil && strings.HasPrefix(name, "console-consumer-"):
		gather(v.notes, "left out, as a console consumer's group does not last", name)
	case !seen.Exists.Known:
		gather(v.gaps, cmp.Or(seen.Exists.Why, "it is not known whether the group exists"), "group "+name)
	case !seen.Readable():
		gather(v.notes, "left out, as its members hold no partitions; Kafka Connect's workers are such a group", name)
	case seen.Rebalancing():
		v.settling = true
		gather(v.gaps, "the group is rebalancing, so it is left out", "group "+name)
	case seen.Idle():
		gather(v.notes, "left out, as the group has no members; add it if it should run, or with `expect: offsets` if it only commits", name)
	default:
		v.liveGroup(name, seen)
	}
}

func (v survey) liveGroup(name string, seen *cluster.Group) {
	if !seen.Assignments.Certain() {
		gather(v.gaps, cmp.Or(seen.Assignments.Why, "not all of its assignments were shown"), "group "+name)
	}
	held := map[string]bool{}
	for _, m := range seen.Members {
		for topic, partitions := range m.Assigned {
			held[topic] = held[topic] || len(partitions) > 0
		}
	}
	g := &contract.Group{Name: name, Expect: contract.Running}
	for _, topic := range slices.Sorted(maps.Keys(held)) {
		if !held[topic] || !v.wanted(topic) || v.seen.Topic(topic).Absent() {
			continue
		}
		if g.Topics = append(g.Topics, topic); v.seen.Topics[topic] == nil {
			gather(v.gaps, "it holds partitions of "+topic+", a topic that was not shown", "group "+name)
		}
	}
	if g.Topics != nil {
		v.Groups = append(v.Groups, g)
	} else if v.filter.Topics == nil {
		gather(v.notes, "left out, as the group holds no partition of a drafted topic", name)
	}
}
