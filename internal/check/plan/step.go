// Package plan works out the steps that bring a cluster to its contract, and
// which of them must be held. It does no I/O.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/check/rules"
)

// An Action is a kind of step. None deletes a topic, a partition or a config.
type Action string

// The actions.
const (
	Create Action = "create"
	Grow   Action = "grow"
	Set    Action = "set"
)

// A Risk is a harm that a step may do. It holds the step until it is allowed.
type Risk string

// The risks.
const (
	DataLoss     Risk = "data-loss"
	KeyRemap     Risk = "key-remap"
	StreamsReset Risk = "streams-reset"
)

// Risks are all that --allow takes.
var Risks = []Risk{DataLoss, KeyRemap, StreamsReset}

// JoinRisks writes risks as --allow takes them.
func JoinRisks(risks []Risk) string {
	names := make([]string, len(risks))
	for i, risk := range risks {
		names[i] = string(risk)
	}
	return strings.Join(names, ",")
}

// ParseRisks reads the names of risks. Its error names the flag or option that they were given to.
func ParseRisks(option string, names []string) ([]Risk, error) {
	var risks []Risk
	for _, name := range names {
		risk := Risk(strings.TrimSpace(name))
		if !slices.Contains(Risks, risk) {
			return nil, fmt.Errorf("%s takes %s, %s and %s, not %q", option, DataLoss, KeyRemap, StreamsReset, name)
		}
		risks = append(risks, risk)
	}
	return risks, nil
}

// A Status is what became of a step.
type Status string

// The statuses.
const (
	Planned   Status = "planned"
	Validated Status = "validated" // the broker said that it would accept it
	Sent      Status = "sent"      // not read back, so it may or may not have happened
	Done      Status = "done"      // read back from the broker
	LostRace  Status = "lost-race" // another client created the topic first
	Refused   Status = "refused"
)

// A Step is one change. For a Set, From and To are the config's values, which Kafka keeps as text.
// For Create and Grow they only show Partitions to a reader.
type Step struct {
	Action Action `json:"action"`
	Topic  string `json:"topic"`
	Key    string `json:"key"`
	From   string `json:"from"`
	To     string `json:"to"`
	Held   bool   `json:"held"`
	Status Status `json:"status"`

	Partitions Counts            `json:"-"`                  // for Create and Grow
	Replicas   int               `json:"replicas,omitempty"` // for Create
	Config     map[string]string `json:"config,omitempty"`   // for Create
	// Pin marks a Set that changes no value: it stops one from being inherited.
	Pin bool `json:"pin,omitempty"`

	Owner string `json:"owner,omitempty"`
	// Foreign marks a topic that is in the run only because the chosen owner's groups read it.
	Foreign bool `json:"foreign,omitempty"`

	Risk   Risk    `json:"risk,omitempty"` // the first of Risks
	Risks  []Risk  `json:"risks,omitempty"`
	Reason string  `json:"reason,omitempty"` // what the risks are
	Resets []Reset `json:"resets,omitempty"`
	// Waits is what a higher min.insync.replicas is held for. No --allow releases it.
	Waits Wait `json:"waits,omitempty"`

	Groups []string `json:"groups,omitempty"` // live classic groups that growth leaves blind for a while
	Note   string   `json:"note,omitempty"`
}

// Counts are a topic's partitions before and after a step. A Create whose To is 0 takes the broker's default.
type Counts struct{ From, To int }

// A Wait is what a topic lacks for a higher min.insync.replicas.
type Wait string

// What a step can wait for.
const (
	WaitsForReplicas Wait = "replicas"
	WaitsForSync     Wait = "in-sync-replicas"
)

// A Reset is what a Kafka Streams app needs after a growth.
type Reset struct {
	App string `json:"app"`
	How string `json:"how"`
}

// An ID tells a step from the others, across the rounds of one apply.
type ID struct {
	Action     Action
	Topic, Key string
}

// ID returns the step's identity.
func (s Step) ID() ID { return ID{s.Action, s.Topic, s.Key} }

// Rule returns the id of the rule whose finding the step removes.
func (s Step) Rule() string {
	switch {
	case s.Action == Create:
		return rules.TopicMissing
	case s.Action == Grow:
		return rules.TopicPartitions
	case s.Pin:
		return rules.ConfigInherited
	}
	return rules.ConfigDrift
}

// WhyHeld says what the step waits for, and what its risks are.
func (s Step) WhyHeld() string {
	const harm = ", so acks=all writes could fail"
	switch s.Waits {
	case WaitsForReplicas:
		return joinClauses("the topic has fewer than "+s.To+" replicas"+harm, s.Reason)
	case WaitsForSync:
		return joinClauses("a partition has fewer than "+s.To+" replicas in sync"+harm, s.Reason)
	}
	return s.Reason
}

// AddNote adds a remark to the step.
func (s *Step) AddNote(note string) { s.Note = joinClauses(s.Note, note) }

func (s *Step) addRisk(risk Risk, reason string) {
	if !slices.Contains(s.Risks, risk) {
		s.Risks = append(s.Risks, risk)
	}
	s.Risk, s.Reason = s.Risks[0], joinClauses(s.Reason, reason)
}

func joinClauses(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "; " + b
}
