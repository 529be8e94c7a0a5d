package dump

import (
	"cmp"
	"slices"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A groupView is what one table or message showed of a group. Members may name
// one member many times, as the offsets table does.
type groupView struct {
	cluster.Group
	positions []position
	counts    []memberCount // the #PARTITIONS column
	terminal  bool          // a warning about the group would have shown
}

type partition struct {
	topic string
	id    int32
}

type position struct {
	partition
	cluster.Position
}

type memberCount struct {
	member     string
	partitions int
}

func addPartition(set map[string][]int32, p partition) map[string][]int32 {
	if set == nil {
		set = map[string][]int32{}
	}
	set[p.topic] = append(set[p.topic], p.id)
	return set
}

func snapshotView(g *cluster.Group) *groupView {
	v := &groupView{Group: *g, terminal: true}
	for topic, positions := range g.Positions {
		for id, p := range positions {
			v.positions = append(v.positions, position{partition{topic, id}, p})
		}
	}
	return v
}

func mergeGroup(views []*groupView) *cluster.Group {
	g := &cluster.Group{Exists: agree(views, "", func(v *groupView) cluster.Fact[bool] { return v.Exists })}
	if !g.Present() {
		g.MemberCount.Why, g.Assignments.Why, g.WhyNoPositions = g.Exists.Why, g.Exists.Why, g.Exists.Why
		return g
	}
	g.Kind = agree(views, "", func(v *groupView) cluster.Fact[cluster.Kind] { return shown(v.Kind) }).Value
	g.MemberCount = agree(views, whyNoMembers, func(v *groupView) cluster.Fact[int] { return v.MemberCount })
	for _, v := range views {
		g.Streams = cmp.Or(g.Streams, v.Streams)
	}
	mergePositions(g, views)
	if !mergeState(g, views) || !mergeOwners(g, views) {
		g.State, g.Members, g.Unheld = "", nil, nil
		g.MemberCount, g.Assignments = cluster.Unknown[int](whyDisagree), cluster.Partial(whyDisagree)
	}
	return g
}

// mergeState reports whether the views agree. The phases of one rebalance do.
func mergeState(g *cluster.Group, views []*groupView) bool {
	coarse := agree(views, "", func(v *groupView) cluster.Fact[string] {
		if v.Rebalancing() {
			return cluster.Known(someRebalance)
		}
		return shown(v.State)
	})
	exact := agree(views, "", func(v *groupView) cluster.Fact[string] {
		if v.State == someRebalance {
			return cluster.Fact[string]{}
		}
		return shown(v.State)
	})
	g.State = cmp.Or(exact.Value, coarse.Value)
	return coarse.Why != whyDisagree
}

func mergePositions(g *cluster.Group, views []*groupView) {
	seen := map[partition][]cluster.Position{}
	for _, v := range views {
		g.WhyNoPositions = reason(g.WhyNoPositions, v.WhyNoPositions)
		for _, p := range v.positions {
			seen[p.partition] = append(seen[p.partition], p.Position)
		}
	}
	g.WhyNoPositions = cmp.Or(g.WhyNoPositions, whyNoOffsetsRow)
	for p, all := range seen {
		if slices.ContainsFunc(all, func(o cluster.Position) bool { return o.Committed != all[0].Committed }) {
			g.WhyNoPositions = whyDisagree
			continue
		}
		if g.Positions == nil {
			g.Positions = map[string]map[int32]cluster.Position{}
		}
		if g.Positions[p.topic] == nil {
			g.Positions[p.topic] = map[int32]cluster.Position{}
		}
		g.Positions[p.topic][p.id] = cluster.Position{
			Committed: all[0].Committed,
			Start:     agree(all, whyNoStart, func(o cluster.Position) cluster.Fact[int64] { return o.Start }),
			End:       agree(all, whyNoEnd, func(o cluster.Position) cluster.Fact[int64] { return o.End }),

			Stable:      agree(all, "", func(o cluster.Position) cluster.Fact[int64] { return o.Stable }),
			Recordless:  agree(all, "", func(o cluster.Position) cluster.Fact[int64] { return o.Recordless }),
			Transaction: agree(all, "", func(o cluster.Position) cluster.Fact[string] { return shown(o.Transaction) }).Value,
		}
	}
}
