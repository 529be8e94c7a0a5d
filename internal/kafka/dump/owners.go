package dump

import (
	"cmp"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// owners maps each partition shown to the member that holds it, or to nobody.
type owners map[partition]string

const nobody = ""

// add reports whether a view agrees with the owners seen so far.
func (o owners) add(v *groupView) bool {
	same := true
	note := func(owner string, partitions map[string][]int32) {
		for topic, ids := range partitions {
			for _, id := range ids {
				before, seen := o[partition{topic, id}]
				same = same && (!seen || before == owner)
				o[partition{topic, id}] = owner
			}
		}
	}
	note(nobody, v.Unheld)
	for _, m := range v.Members {
		note(m.ID, m.Assigned)
	}
	return same
}

// held returns the number of partitions of each member that has some.
func (o owners) held() map[string]int {
	held := map[string]int{}
	for _, owner := range o {
		if owner != nobody {
			held[owner]++
		}
	}
	return held
}

// mergeOwners fills in who holds what, and reports whether the views agree on it.
func mergeOwners(g *cluster.Group, views []*groupView) bool {
	all := owners{}
	for _, v := range views {
		if !all.add(v) {
			return false
		}
	}
	g.Members, g.Unheld = listMembers(views, all)
	held := all.held()
	counted, same := checkCounts(g, views, held)
	if !same || slices.ContainsFunc(views, func(v *groupView) bool { return v.omits(held) }) {
		return false
	}
	g.Assignments = widest(views, whyNoOwners, func(v *groupView) cluster.Extent { return v.Assignments })
	switch {
	case g.Rebalancing():
		g.Assignments, g.Unheld = cluster.Partial(whyRebalancing), nil
	case len(held) == 0 && g.State == "" && !slices.ContainsFunc(views, func(v *groupView) bool { return v.terminal }):
		// A classic group shows no owners while it rebalances, and says so only on stderr.
		if g.Assignments.Why != whyNoOwners {
			g.Assignments = cluster.Partial(whyNoState)
		}
		g.Unheld = nil
	case counted:
		g.Assignments = cluster.Whole()
	}
	return true
}

// omits reports whether a whole view lacks partitions that others show as held.
func (v *groupView) omits(held map[string]int) bool {
	if !v.Assignments.Whole {
		return false
	}
	own := owners{}
	own.add(v)
	return !maps.Equal(own.held(), held)
}

// checkCounts compares the partitions seen with the #PARTITIONS and #MEMBERS
// columns. If they add up, no row is missing.
func checkCounts(g *cluster.Group, views []*groupView, held map[string]int) (addUp, same bool) {
	whole := slices.ContainsFunc(views, func(v *groupView) bool { return v.Assignments.Whole })
	matched := map[string]bool{}
	counts := map[string]int{}
	for _, v := range views {
		for _, c := range v.counts {
			before, seen := counts[c.member]
			if seen && before != c.partitions || c.partitions < held[c.member] || whole && c.partitions != held[c.member] {
				return false, false
			}
			if counts[c.member] = c.partitions; c.partitions == held[c.member] {
				matched[c.member] = true
			}
		}
	}
	if !g.MemberCount.Known {
		return false, g.MemberCount.Why != whyDisagree
	}
	return len(matched) == g.MemberCount.Value, len(g.Members) <= g.MemberCount.Value
}

// listMembers returns each member once, in order, and the partitions that nobody holds.
func listMembers(views []*groupView, all owners) (members []cluster.Member, unheld map[string][]int32) {
	assigned := map[string]map[string][]int32{}
	for _, p := range slices.SortedFunc(maps.Keys(all), func(a, b partition) int { return cmp.Compare(a.id, b.id) }) {
		assigned[all[p]] = addPartition(assigned[all[p]], p)
	}
	byID := map[string]cluster.Member{}
	for _, v := range views {
		for _, m := range v.Members {
			before := byID[m.ID]
			if len(m.Subscribed) == 0 {
				m.Subscribed = before.Subscribed
			}
			m.ClientID, m.Assigned = max(m.ClientID, before.ClientID), assigned[m.ID]
			byID[m.ID] = m
		}
	}
	members = slices.SortedFunc(maps.Values(byID), func(a, b cluster.Member) int { return cmp.Compare(a.ID, b.ID) })
	return members, assigned[nobody]
}
