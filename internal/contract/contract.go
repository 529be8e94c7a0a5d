// Package contract reads what a team wrote down about its topics and groups.
//
// Each YAML document becomes a tree that remembers its lines, and is checked
// against one description of the format. The trees are merged, the chosen
// environments are laid over them, and the result is built into plain values.
package contract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Contract is the merged files, with environments, profiles and prefixes resolved.
type Contract struct {
	Envs     []string
	Cluster  Cluster
	Clusters map[string]OtherCluster
	Topics   []*Topic // by name
	Absent   []*Topic // those that must not exist, by name
	Families []*Family
	Groups   []*Group // by name
	// Policies are those for the chosen environments. PolicyNames has the others too.
	Policies    []*Policy
	PolicyNames []string
	Approvals   []Approval
	Waivers     []Waiver
	Migrations  []*Migration
	// Declared has the name of every topic, also those that Narrow left out.
	Declared []string
	// Warnings say what other tools' files hold that the contract does not.
	Warnings []string

	// Resolution is set once the families' members are among Topics.
	Resolution *Resolution

	topicPrefix, groupPrefix string
	environments             []string // all that it has
	otherPrefixes            []string // of the environments that were not chosen
	waivers, approvals       *Node    // as they were written
	maker                    *topicMaker
	// A contract that was narrowed or resolved remembers from what, and by which filter.
	whole  *Contract
	filter Filter
}

// A Pos is a place in a contract file.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

func (p Pos) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, fmt.Sprintf(format, args...))
}

// A Stated is a value with the place that states it.
type Stated[T any] struct {
	Value T
	Pos   Pos
}

// IsStated reports whether the contract has the value. What it does not state is not judged.
func (s Stated[T]) IsStated() bool { return s.Pos.Line > 0 }

// Cluster is what the contract says of the cluster as a whole.
type Cluster struct {
	ID      Stated[string]
	Disk    Stated[int64] // bytes on each broker
	Brokers Stated[int]
	// Others has, by cluster id, the environments that were not chosen and name a cluster of their own.
	Others map[string]Stated[string]
}

// A Topic is one declared topic.
type Topic struct {
	Name        string
	Pos         Pos
	Owner       string
	Description string
	Partitions  Stated[int]
	Replicas    Stated[int]
	Config      map[string]Setting
	Unset       map[string]Pos // the keys that must not be set on it
	Profiles    []string       // all that it builds on
	State       *State         // nil unless it is a state topic
	Ordered     bool           // order per key matters
	Ungrouped   bool           // its owner reads it without a consumer group
	// LateReaders are its groups that start at the end, also those that Narrow left out.
	LateReaders []string
	// IsSample says that it stands for the members of a family, and that Name is their pattern.
	IsSample bool

	state *Node
}

// A Setting is one declared config value.
type Setting struct {
	Value   string // as Kafka takes it
	Invalid error  // why Kafka would refuse it
	Pos     Pos
}

// Keys returns the topic's declared config keys, sorted.
func (t *Topic) Keys() []string {
	keys := slices.AppendSeq(make([]string, 0, len(t.Config)), maps.Keys(t.Config))
	slices.Sort(keys)
	return keys
}

// Value returns a key's declared value, if it has a legal one.
func (t *Topic) Value(key string) (string, bool) {
	s, ok := t.Config[key]
	return s.Value, ok && s.Invalid == nil
}

// PosOf returns where a key is declared, or else where the topic is.
func (t *Topic) PosOf(key string) Pos {
	if s, ok := t.Config[key]; ok {
		return s.Pos
	}
	return t.Pos
}

// An Expect says what a group should be doing.
type Expect string

// The expectations.
const (
	Running  Expect = "running"
	Optional Expect = "optional" // judged only while it has members
	Offsets  Expect = "offsets"  // never joins, only commits
)

// A Group is one declared consumer group.
type Group struct {
	Name   string
	Pos    Pos
	Owner  string
	Topics []string // these need not be declared: they may be another team's
	// Patterns stand for more topics. Those that are known to match are in Topics.
	Patterns []Pattern
	// Joins has the sets of topics whose records it pairs by key.
	Joins  []Stated[[]string]
	Expect Expect
	MaxLag Stated[int64]
	// StartsAtEnd says that it skips the records of a partition on which it has no commit.
	StartsAtEnd bool
}

// A Waiver excuses the findings that match all of its non-empty globs, and have the values that it names.
type Waiver struct {
	Rule, Topic, Group, Key, Owner string
	Cause, Copy                    string
	Want, Got                      *string // nil for any
	Partitions                     []int32 // sorted; nil for any
	Reason                         string
	Until                          time.Time // its last day, in UTC; zero for no end
	Pos                            Pos
}

// Expired reports whether the waiver's last day is over.
func (w Waiver) Expired(now time.Time) bool { return isOver(w.Until, now) }

// Topic returns a declared topic, or nil.
func (c *Contract) Topic(name string) *Topic { return findTopic(c.Topics, name) }

func findTopic(topics []*Topic, name string) *Topic {
	if i, ok := slices.BinarySearchFunc(topics, name, func(t *Topic, name string) int { return strings.Compare(t.Name, name) }); ok {
		return topics[i]
	}
	return nil
}

// Declares reports whether the whole contract, before any narrowing, has the topic or a family for it.
func (c *Contract) Declares(name string) bool {
	return c.names(name) || c.maker != nil && c.maker.familiesOf(name) != nil
}

func (c *Contract) names(topic string) bool {
	_, ok := slices.BinarySearch(c.Declared, topic)
	return ok
}

// IsAbsent reports whether the topic is one that must not exist.
func (c *Contract) IsAbsent(name string) bool { return findTopic(c.Absent, name) != nil }

// Entry returns a declared topic, whether it must exist or must not, or nil.
func (c *Contract) Entry(name string) *Topic { return cmp.Or(c.Topic(name), findTopic(c.Absent, name)) }

// Narrowed reports whether some declared topics were left out.
func (c *Contract) Narrowed() bool {
	conflicts := 0
	if c.Resolution != nil {
		conflicts = len(c.Resolution.Conflicts)
	}
	return len(c.Topics)+len(c.Absent)+conflicts < len(c.Declared) || !c.filter.isEmpty() && c.Whole().NeedsListing()
}

// Group returns a declared group, or nil.
func (c *Contract) Group(name string) *Group {
	if i, ok := slices.BinarySearchFunc(c.Groups, name, func(g *Group, name string) int { return strings.Compare(g.Name, name) }); ok {
		return c.Groups[i]
	}
	return nil
}
