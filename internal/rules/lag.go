package rules

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/phrase"
)

var groupLag = &Rule{
	ID: "group/lag", Level: finding.Error, reads: groups | offsets,
	check: eachGroup(checkLag, hasMaxLag),
	Holds: "The group's lag is within its `max_lag`.",
	Why:   "What the group's service knows is out of date by that many records.",
	Fix:   "Find out why the consumers are slow or stuck, or add consumers.",
	Notes: "Lag is summed over every partition of the group's declared topics. Where the group never committed, it counts from the start of the log.",
}

func hasMaxLag(g *contract.Group) bool { return g.MaxLag.IsStated() }

// A Lag is the records that wait for a group. Least and Most differ where saved
// output does not show the start of a log, and Gap is why there is no upper bound.
type Lag struct {
	Least, Most int64
	Gap         string
}

// LagOf sums a group's lag over its declared topics.
func LagOf(g *contract.Group, s *cluster.Snapshot) Lag {
	var lag Lag
	seen := s.Group(g.Name)
	for _, name := range g.Topics {
		topic, positions := s.Topic(name), seen.Positions[name]
		switch {
		case topic.Absent():
			lag.Gap = "one of the group's topics does not exist"
		case !topic.PartitionCount.Known:
			lag.Gap = cmp.Or(topic.Exists.Why, whyNoCounts(topic.PartitionCount))
		case len(positions) < topic.PartitionCount.Value:
			lag.Gap = cmp.Or(seen.WhyNoPositions, "the saved output does not show the group's offset in every partition")
		}
		for _, p := range positions {
			if !p.End.Known {
				lag.Gap = cmp.Or(p.End.Why, "the saved output does not show the end of every partition")
				continue
			}
			waiting := max(0, p.End.Value-max(p.Committed, p.Start.Value))
			lag.Most += waiting
			if p.Committed != cluster.NoCommit || p.Start.Known {
				lag.Least += waiting
			}
		}
	}
	return lag
}

func checkLag(j *judge, g *contract.Group, _ *cluster.Group) {
	lag, limit, f := LagOf(g, j.snapshot), g.MaxLag, aboutGroup(g, "", "")
	switch {
	case lag.Least > limit.Value:
		f.Want, f.Got = strconv.FormatInt(limit.Value, 10), strconv.FormatInt(lag.Least, 10)
		f.Message = fmt.Sprintf("lag is %s, want at most %s", phrase.Count(lag.Least, "record"), phrase.Number(limit.Value))
		j.add(limit.Pos, f)
	case lag.Gap != "":
		j.unknown(limit.Pos, f, lag.Gap)
	case lag.Most > limit.Value:
		j.unknown(limit.Pos, f, "the group never committed on some partitions, and the start of their logs is not shown")
	}
}
