// Package rules judges a snapshot against a contract. It does no I/O.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A Rule is an id, its explanation and a pure function. Both `explain` and the
// rules page come from it.
type Rule struct {
	ID    string
	Level finding.Level
	Holds string // when the rule holds
	Why   string // why it matters
	Fix   string // what to do
	Notes string // what else a reader should know
	// Causes are all that its findings can name.
	Causes []Cause

	// NeedsHistory says that some or all of the rule is judged only with --history.
	NeedsHistory bool

	lint  func(*judge) // on declared values; nil if it needs a cluster
	check func(*judge) // on a snapshot; nil if a workflow judges it
	reads reads
	// stages are those that judge the rule, besides Linting and Checking.
	stages Stage
	// applies says whether a contract has anything for the rule to judge. Nil is always.
	applies func(*contract.Contract) bool
	// runsApply says that Fix names [ApplyCommand].
	runsApply bool
	// housekeeping marks a rule that says nothing of the cluster. A run that is left with only such rules is refused.
	housekeeping bool
	// askedFor marks a rule that only some field of the contract asks for. Without that, skipping it leaves nothing out.
	askedFor bool
}

// ApplyCommand is how a Fix names apply. A check replaces it with the call that the contract and the risks need.
const ApplyCommand = "`topicguard apply`"

func (r *Rule) appliesTo(c *contract.Contract) bool { return r.applies == nil || r.applies(c) }

func anyTopic(c *contract.Contract) bool { return len(c.Topics)+len(c.Families) > 0 }

func anyGroup(c *contract.Contract) bool { return len(c.Groups) > 0 }

func someTopic(fits func(*contract.Topic) bool) func(*contract.Contract) bool {
	return func(c *contract.Contract) bool {
		return slices.ContainsFunc(c.Topics, fits) || slices.ContainsFunc(c.Families, func(f *contract.Family) bool { return fits(f.Sample) })
	}
}

func someGroup(fits func(*contract.Group) bool) func(*contract.Contract) bool {
	return func(c *contract.Contract) bool { return slices.ContainsFunc(c.Groups, fits) }
}

// A Cause is one way in which a rule can be broken.
type Cause struct {
	ID  string
	Fix string // what to do, if that is not the rule's Fix
}

// Cause returns the rule's cause with an id.
func (r *Rule) Cause(id string) (Cause, bool) {
	i := slices.IndexFunc(r.Causes, func(c Cause) bool { return c.ID == id })
	if i < 0 {
		return Cause{}, false
	}
	return r.Causes[i], true
}

// reads says what a rule needs from a cluster, so that a skipped rule costs no request.
type reads uint

const (
	topics reads = 1 << iota
	listing
	configs
	groups
	brokers
	reassignments    // of topics that lack their declared replica count
	commits          // of every group that declares its topics
	commitsIfNoJoins // of groups with `expect: offsets`
	backlogs         // of groups with a `max_lag`
	absentTopics
	joinedTopics
	internalTopics // of Kafka Streams apps
	coveredTopics  // all that a policy is for, with configs if it has any
)

// Area returns the part of the id before the slash.
func (r *Rule) Area() string {
	area, _, _ := strings.Cut(r.ID, "/")
	return area
}

// New fills in what a finding takes from its rule and its cause. The finding's own level and fix win.
func (r *Rule) New(at contract.Pos, f finding.Finding) finding.Finding {
	f.Rule, f.File, f.Line, f.Why = r.ID, at.File, at.Line, r.Why
	if f.Level == "" {
		f.Level = r.Level
	}
	cause, _ := r.Cause(f.Cause)
	f.Fix = cmp.Or(f.Fix, cause.Fix)
	if f.Fix == "" {
		f.Fix, f.RunsApply = r.Fix, r.runsApply
	}
	return f
}

// Unknown is the finding for a rule that could not be judged.
func (r *Rule) Unknown(at contract.Pos, f finding.Finding, cause string) finding.Finding {
	f.Level, f.Stakes, f.Cause, f.Message = finding.Unknown, r.Level, cause, "not judged: "+cause
	f.Lasting = f.Lasting || isLasting(cause)
	if f.Fix == "" {
		f.Fix = nextStep(cause)
		f.RunsApply = f.Fix == createStep
	}
	return r.New(at, f)
}

// All returns every rule, in the order of reports.
func All() []*Rule {
	return slices.Concat([]*Rule{clusterID}, familyRules, topicRules, configRules, groupRules, clusterRules, stateRules, []*Rule{anyPolicy},
		drillRules, copyRules, rehearseRules, probeRules, migrateRules, waiverRules)
}

// For returns the rules of a contract: all, with one for each of its policies in the place of policy/NAME.
func For(c *contract.Contract) []*Rule {
	all := All()
	at := slices.Index(all, anyPolicy)
	return slices.Concat(all[:at], policyRules(c), all[at+1:])
}

// Find returns the rule with an id.
func Find(id string) (*Rule, error) {
	if IsPolicy(id) {
		return policyWithID(id), nil
	}
	var ids []string
	for _, r := range All() {
		if r.ID == id {
			return r, nil
		}
		ids = append(ids, r.ID)
	}
	return nil, fmt.Errorf("there is no rule %q%s", id, phrase.Suggest(id, ids))
}

// Must returns the rule with an id that the program itself names.
func Must(id string) *Rule {
	r, err := Find(id)
	if err != nil {
		panic(err)
	}
	return r
}

// The ids that other packages act on.
const (
	ClusterID          = "cluster/id"
	FamilyEmpty        = "family/empty"
	TopicPresent       = "topic/present"
	ConfigSet          = "config/set"
	GroupJoin          = "group/join"
	TopicMissing       = "topic/missing"
	TopicPartitions    = "topic/partitions"
	TopicReplicas      = "topic/replicas"
	TopicOffline       = "topic/offline"
	TopicUnwritable    = "topic/unwritable"
	TopicName          = "topic/name"
	TopicMinISR        = "topic/min-isr"
	ConfigNeverApplied = "config/never-applied"
	ConfigDrift        = "config/drift"
	ConfigInherited    = "config/inherited"
	ConfigInvalid      = "config/invalid"
	GroupMissing       = "group/missing"
	GroupUnassigned    = "group/unassigned"
	GroupLag           = "group/lag"
	GroupOutOfRange    = "group/out-of-range"
	GroupStalled       = "group/stalled"
	StateOverdue       = "state/overdue"
)
