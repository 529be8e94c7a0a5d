package cluster

import "slices"

// A Kind is the protocol that a group speaks.
type Kind string

// The kinds of group. Any other is kept under Kafka's own name for it.
const (
	KindUnknown  Kind = "" // saved output seldom shows it
	Classic      Kind = "classic"
	Consumer     Kind = "consumer" // KIP-848
	Share        Kind = "share"    // KIP-932; it acknowledges records, and commits no offsets
	StreamsGroup Kind = "streams"  // KIP-1071; without that, a Kafka Streams app's group is classic
	Connect      Kind = "connect"  // Kafka Connect's workers, which share out connectors and not partitions
)

// A Group is what is known of one consumer group.
type Group struct {
	Exists Fact[bool] `json:"exists,omitzero"`
	Kind   Kind       `json:"kind,omitempty"`
	// State is Kafka's name for it, or empty where that was not shown.
	State       string    `json:"state,omitempty"`
	MemberCount Fact[int] `json:"member_count,omitzero"`
	Members     []Member  `json:"members,omitempty"`
	// Assignments is whole when Members shows every partition that is held.
	Assignments Extent `json:"assignments,omitzero"`
	// Unheld has the partitions that saved output shows to have no owner. It
	// matters only when Assignments is partial.
	Unheld map[string][]int32 `json:"unheld,omitempty"`
	// Positions has the group's offsets by topic and partition. A partition
	// without an entry was not read, for the reason in WhyNoPositions.
	Positions      map[string]map[int32]Position `json:"positions,omitempty"`
	WhyNoPositions string                        `json:"why_no_positions,omitempty"`
	// Streams is set for a Kafka Streams app, under either protocol.
	Streams *StreamsApp `json:"streams,omitempty"`
}

// A Member is one consumer in a group.
type Member struct {
	ID         string             `json:"id"`
	ClientID   string             `json:"client_id,omitempty"`
	Subscribed []string           `json:"subscribed,omitempty"` // empty where not shown
	Assigned   map[string][]int32 `json:"assigned,omitempty"`
}

// NoCommit is the committed offset of a partition on which a group never committed.
const NoCommit = -1

// A Position is a group's place in one partition.
type Position struct {
	Committed int64       `json:"committed"`
	Start     Fact[int64] `json:"start,omitzero"`
	End       Fact[int64] `json:"end,omitzero"`

	// The rest is read only where the lag matters.

	// Stable is the last stable offset. It is below End while a transaction is open.
	Stable Fact[int64] `json:"stable,omitzero"`
	// Transaction describes the one that is open at Stable.
	Transaction string `json:"transaction,omitempty"`
	// Recordless counts the offsets after the commit that were seen to hold no
	// record: transaction markers, aborted records and those that were compacted away.
	Recordless Fact[int64] `json:"recordless,omitzero"`
}

// Next is the offset that the group would read next.
func (p Position) Next() int64 { return max(p.Committed, p.Start.Value) }

// BehindTransaction reports whether the group has read all that an open transaction lets it.
func (p Position) BehindTransaction() bool {
	return p.Stable.Known && p.Stable.Value < p.End.Value && p.Next()+p.Recordless.Value == p.Stable.Value
}

// Present reports whether the group is known to exist.
func (g *Group) Present() bool { return g.Exists.Known && g.Exists.Value }

// Absent reports whether the group is known not to exist.
func (g *Group) Absent() bool { return g.Exists.Known && !g.Exists.Value }

// Idle reports whether the group is known to have no members.
func (g *Group) Idle() bool { return g.Absent() || g.MemberCount.Known && g.MemberCount.Value == 0 }

// Readable reports whether the group is of a kind that assigns partitions as consumers do.
func (g *Group) Readable() bool {
	return g.Kind == KindUnknown || g.Kind == Classic || g.Kind == Consumer || g.Kind == Share || g.Kind == StreamsGroup
}

// NotReady is the state of a streams group whose topics do not fit its topology. No member has a task meanwhile.
const NotReady = "NotReady"

// Rebalancing reports whether assignments are changing hands. A classic group
// shows none at all meanwhile.
func (g *Group) Rebalancing() bool {
	return g.State != "" && g.State != "Stable" && g.State != "Empty" && g.State != "Dead" && g.State != NotReady
}

// Outgrown reports whether the group holds just the first of so many partitions, as one does that missed a growth.
func (g *Group) Outgrown(topic string, partitions int) bool {
	held := g.Held(topic)
	for p := range held {
		if int(p) >= len(held) {
			return false
		}
	}
	return len(held) > 0 && len(held) < partitions
}

// Held returns the partitions of a topic that some member is seen to hold.
func (g *Group) Held(topic string) map[int32]bool {
	held := map[int32]bool{}
	for _, m := range g.Members {
		for _, p := range m.Assigned[topic] {
			held[p] = true
		}
	}
	return held
}

// ShowsReads reports whether the members show all that they read. Those of a classic group do not while it rebalances.
func (g *Group) ShowsReads() bool { return g.Readable() && g.Assignments.Whole && !g.Rebalancing() }

// Reads reports whether a member subscribes to a topic or holds a partition of it, or the app keeps its state there.
func (g *Group) Reads(topic string) bool {
	if g.Streams != nil && slices.ContainsFunc(g.Streams.Internal, func(t InternalTopic) bool { return t.Name == topic }) {
		return true
	}
	return slices.ContainsFunc(g.Members, func(m Member) bool { return len(m.Assigned[topic]) > 0 || slices.Contains(m.Subscribed, topic) })
}
