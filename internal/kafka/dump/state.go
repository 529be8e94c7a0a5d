package dump

import (
	"regexp"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A stateTable is the output of --state.
type stateTable struct{ table }

// The strategy is blank for an empty group up to 3.9.
var stateRow = regexp.MustCompile(`^(?:(.+?) +)?\S+:\d+ *\(-?\d+\) +(?:(\S+) +)?` +
	`(Stable|Empty|Dead|PreparingRebalance|CompletingRebalance|AwaitingSync|Assigning|Reconciling) +(?:(-|\d+) +(?:-|\d+) +)?(\d+)$`)

func (t *stateTable) take(l line) bool {
	m := stateRow.FindStringSubmatch(l.text)
	if m == nil || t.named != (m[1] != "") || t.has("GROUP-EPOCH") != (m[4] != "") {
		return false
	}
	v := &groupView{Group: cluster.Group{Exists: cluster.Known(true), State: m[3]}}
	switch n, ok := parseID(m[5]); {
	case v.State == "Dead":
		v.Group = cluster.Group{Exists: cluster.Known(false)}
	case v.State == "Empty":
		v.Group = emptyGroup()
	case ok && l.ended:
		v.MemberCount = cluster.Known(int(n))
	}
	if v.Kind = kindByEpoch(m[4]); m[2] == "uniform" {
		v.Kind = cluster.Consumer
	}
	t.s.addGroup(t.group(l, m[1]), v)
	return true
}

func (t *stateTable) close(ending) {}

// kindByEpoch reads an epoch cell of 4.x. Only KIP-848 groups have epochs.
func kindByEpoch(cell string) cluster.Kind {
	switch cell {
	case "":
		return cluster.KindUnknown
	case "-":
		return cluster.Classic
	}
	return cluster.Consumer
}
