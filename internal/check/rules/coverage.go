package rules

import (
	"cmp"
	"slices"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A Holding is who holds the partitions of one topic for one group, as group/unassigned sees it.
type Holding struct {
	Group, Topic string
	// Level is error or unknown where the rule does not hold, info for an optional group that is not running, and else empty.
	Level finding.Level
	Note  string
	// Holders has an entry for each partition: the client that holds it, "" for nobody, or unknown.
	Holders []cluster.Fact[string]
}

// Coverage returns a holding for each topic of each group that is expected to join.
func Coverage(c *contract.Contract, s *cluster.Snapshot) (all []Holding) {
	for _, g := range c.Groups {
		if g.Expect == contract.Offsets {
			continue
		}
		for _, topic := range g.Topics {
			all = append(all, holding(g, topic, s))
		}
	}
	return all
}

func holding(g *contract.Group, topic string, s *cluster.Snapshot) Holding {
	seen, j := s.Group(g.Name), &judge{snapshot: s, rule: &Rule{Level: finding.Error}}
	h := Holding{Group: g.Name, Topic: topic, Holders: make([]cluster.Fact[string], max(s.Topic(topic).PartitionCount.Value, 0))}
	switch {
	case g.Expect == contract.Optional && seen.Idle():
		h.Level, h.Note = finding.Info, "optional, and not running"
	case !seen.Exists.Known:
		h.Level, h.Note = finding.Unknown, seen.Exists.Why
	case seen.Absent():
		h.Level, h.Note = finding.Error, "the group does not exist"
	case !seen.Readable():
		h.Level, h.Note = finding.Unknown, WhyNotJudged(seen.Kind)
	default:
		checkHeld(j, g, seen, topic)
	}
	var f finding.Finding
	if j.findings != nil {
		f = j.findings[0]
		h.Level, h.Note = f.Level, f.Message
	}
	for p := range h.Holders {
		_, unheld := slices.BinarySearch(f.Partitions, int32(p))
		h.Holders[p].Known = seen.Idle() || unheld && h.Level == finding.Error
	}
	if seen.Rebalancing() {
		return h
	}
	for _, m := range seen.Members {
		for _, p := range m.Assigned[topic] {
			if p >= 0 && int(p) < len(h.Holders) {
				h.Holders[p] = cluster.Known(cmp.Or(m.ClientID, m.ID, "a member"))
			}
		}
	}
	return h
}
