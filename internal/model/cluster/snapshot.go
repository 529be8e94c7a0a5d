// Package cluster holds what is known of a Kafka cluster at one moment, and
// why the rest is not known. A broker and saved output give the same value.
package cluster

import (
	"cmp"
	"time"
)

// A Snapshot is one reading of a cluster.
type Snapshot struct {
	Taken time.Time `json:"taken,omitzero"`
	// Unreachable is why nothing at all could be read.
	Unreachable string `json:"unreachable,omitempty"`

	ID Fact[string] `json:"id,omitzero"`
	// AutoCreate is true if any broker has auto.create.topics.enable on.
	AutoCreate Fact[bool] `json:"auto_create,omitzero"`
	// DefaultPartitions is that broker's num.partitions.
	DefaultPartitions Fact[int] `json:"default_partitions,omitzero"`

	// Racks has each live broker's rack, or "" for one that has none. It is nil where the brokers were not shown.
	Racks map[int32]string `json:"racks,omitempty"`

	Topics map[string]*Topic `json:"topics,omitempty"`
	// Listing is whole when Topics has every topic that the credentials may
	// see. Kafka hides the others silently, so it never proves a topic absent.
	Listing Extent            `json:"listing,omitzero"`
	Groups  map[string]*Group `json:"groups,omitempty"`
	// NoCoordinator is why no group can form on the cluster, where that is so.
	NoCoordinator string `json:"no_coordinator,omitempty"`
	// AskedCommits is set by a reading that asked for commits, so that one which is lacking marks a failure.
	// Kafka's tools and older snapshots leave some out as a matter of course.
	AskedCommits bool `json:"asked_commits,omitempty"`
}

// New returns a snapshot in which everything is unknown.
func New() *Snapshot {
	return &Snapshot{Topics: map[string]*Topic{}, Groups: map[string]*Group{}}
}

// Topic returns what is known of a topic, which may be nothing.
func (s *Snapshot) Topic(name string) *Topic {
	if t := s.Topics[name]; t != nil {
		return t
	}
	return &Topic{Exists: Unknown[bool](cmp.Or(s.Unreachable, "the saved output does not show this topic"))}
}

// Group returns what is known of a group, which may be nothing.
func (s *Snapshot) Group(name string) *Group {
	if g := s.Groups[name]; g != nil {
		return g
	}
	return &Group{Exists: Unknown[bool](cmp.Or(s.Unreachable, "the saved output does not show this group"))}
}

// A Query names what to read from a cluster. What it leaves out is not asked for.
type Query struct {
	Topics    []string // existence, partitions and replicas
	AllTopics bool     // list the other topics too
	Configs   []string // topics whose configs are read
	Groups    []string // members and assignments
	// Offsets maps a group to the topics on which its positions are read.
	Offsets map[string][]string
	// MaxLag has the lag beyond which a group's waiting offsets are looked into, to count only records.
	MaxLag map[string]int64
	// Stable asks for the last stable offset wherever a group lags.
	Stable bool
	// Replicas has the declared counts. Where a topic has another, a reassignment may be the reason.
	Replicas map[string]int
	Brokers  bool // the brokers' auto-creation settings
	// Internal asks for the internal topics of those Groups that are Kafka Streams apps.
	Internal bool
}

// MoveTopic is where apply keeps what it must put back after moving replicas. It exists only during a move.
const MoveTopic = "_topicguard-move"

// Gap returns one reason why a reading of a whole cluster is incomplete, or "".
func (s *Snapshot) Gap() string {
	why := cmp.Or(s.Unreachable, s.Listing.Why)
	for _, t := range s.Topics {
		why = cmp.Or(why, t.Exists.Why, t.Effective.Why)
	}
	for _, g := range s.Groups {
		why = cmp.Or(why, g.Exists.Why, g.WhyNoPositions)
	}
	return why
}
