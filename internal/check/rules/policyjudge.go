package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A policyJudge holds one topic after another to a policy.
type policyJudge struct {
	*judge
	policy *contract.Policy
	topic  *contract.Topic
	// allowed has, by key, the last value that met the policy. Most topics have the same.
	allowed map[string]string
}

func newPolicyJudge(j *judge, p *contract.Policy) *policyJudge {
	return &policyJudge{judge: j, policy: p, allowed: map[string]string{}}
}

func (j *policyJudge) breach(at contract.Pos, cause, key, message string) *finding.Finding {
	f := aboutKey(j.topic, key, message)
	f.Cause = cause
	j.add(cmp.Or(at, j.topic.Pos, j.policy.Pos), f)
	return &j.findings[len(j.findings)-1]
}

// entry judges what only the contract can change.
func (j *policyJudge) entry() {
	p, t, isDeclared := j.policy, j.topic, j.topic.Pos.Line > 0
	if p.NamePattern != nil && !t.IsSample && !p.NamePattern.MatchString(j.contract.BareTopic(t.Name)) {
		f := j.breach(t.Pos, "name", "", "the name does not match "+contract.Key{Pattern: p.NamePattern}.PatternText())
		f.Lasting = isDeclared
	}
	if p.Declared && !isDeclared && !j.contract.Declares(t.Name) {
		j.breach(t.Pos, "undeclared", "", "the topic is not in the contract")
	}
	for _, field := range p.Required {
		if isDeclared && !t.States(field) {
			j.breach(t.Pos, "required", field, "the contract states no "+field).Lasting = true
		}
	}
}

func (j *policyJudge) declared() {
	p, t := j.policy, j.topic
	j.entry()
	if t.Partitions.IsStated() {
		j.bound(t.Partitions.Pos, CausePartitions, CausePartitions, p.Partitions, strconv.Itoa(t.Partitions.Value))
	}
	if t.Replicas.IsStated() {
		j.bound(t.Replicas.Pos, CauseReplicas, CauseReplicas, p.Replicas, strconv.Itoa(t.Replicas.Value))
		if topicconfig.Less("", strconv.Itoa(t.Replicas.Value), p.Racks.Min) {
			j.breach(t.Replicas.Pos, CauseRacks, CauseRacks, fmt.Sprintf("%s cannot be in %s racks", phrase.Count(t.Replicas.Value, "replica"), p.Racks.Min))
		}
	}
	for _, key := range p.Keys {
		if value, ok := t.Value(key); ok {
			j.bound(t.PosOf(key), CauseConfig, key, p.Config[key], value)
		}
	}
}

func (j *policyJudge) asSeen(seen *cluster.Topic) {
	p, t := j.policy, j.topic
	if seen.Absent() {
		j.declared()
		return
	}
	j.entry()
	j.count(t.Partitions.Pos, CausePartitions, p.Partitions, seen.PartitionCount, seen)
	if p.Replicas.IsStated() {
		fewest, most := seen.FinalReplicas()
		if j.count(t.Replicas.Pos, CauseReplicas, p.Replicas, fewest, seen) && most != fewest {
			j.count(t.Replicas.Pos, CauseReplicas, p.Replicas, most, seen)
		}
	}
	if p.Racks.IsStated() {
		j.racks(seen)
	}
	for _, key := range p.Keys {
		value := seen.Value(key)
		if allowed, ok := j.allowed[key]; ok && value.Known && value.Value == allowed {
			continue
		}
		if total := topicconfig.Follows(key, value.Value); total != "" {
			value = seen.Value(total)
		}
		if !value.Known {
			j.unknown(cmp.Or(t.PosOf(key), p.Pos), aboutKey(t, key, ""), value.Why)
		} else if j.bound(t.PosOf(key), CauseConfig, key, p.Config[key], value.Value) {
			j.allowed[key] = value.Value
		}
	}
}

func (j *policyJudge) count(at contract.Pos, field string, b contract.Bounds, n cluster.Fact[int], seen *cluster.Topic) (holds bool) {
	switch {
	case !b.IsStated():
		return true
	case !n.Known:
		j.unknown(cmp.Or(j.topic.Pos, j.policy.Pos), aboutKey(j.topic, field, ""), cmp.Or(seen.Exists.Why, whyNoCounts(n)))
		return false
	}
	return j.bound(at, field, field, b, strconv.Itoa(n.Value))
}

func (j *policyJudge) bound(at contract.Pos, cause, key string, b contract.Bounds, value string) (holds bool) {
	want := outside(key, b, value)
	if want != "" {
		f := j.breach(at, cause, key, fmt.Sprintf("%s is %s, and the policy wants %s", key, topicconfig.Human(key, value), want))
		f.Want, f.Got = want, value
	}
	return want == ""
}

// outside words the bound that a value breaks, or returns "".
func outside(key string, b contract.Bounds, value string) string {
	_, isNumber := topicconfig.Int(value)
	if !isNumber && b.Min+b.Max != "" {
		_, isNumber = topicconfig.Amount(key, value)
	}
	switch {
	case b.Min != "" && (!isNumber || topicconfig.Less(key, value, b.Min)):
		return "at least " + topicconfig.Human(key, b.Min)
	case b.Max != "" && (!isNumber || topicconfig.Less(key, b.Max, value)):
		return "at most " + topicconfig.Human(key, b.Max)
	case b.In == nil, slices.ContainsFunc(b.In, func(allowed string) bool { return topicconfig.Equal(key, allowed, value) }):
		return ""
	}
	var allowed []string
	for _, value := range b.In {
		allowed = append(allowed, topicconfig.Human(key, value))
	}
	return strings.Join(allowed, " or ")
}

// racks is unknown for a partition whose verdict hangs on a broker that is down, since Kafka shows no rack for that.
func (j *policyJudge) racks(seen *cluster.Topic) {
	var wrong []int32
	var want, gap string
	got := 0
	for _, p := range seen.Partitions {
		racks, unseen := map[string]bool{}, 0
		for _, id := range p.Replicas {
			switch rack, live := j.snapshot.Racks[id]; {
			case slices.Contains(p.Removing, id):
			case !live:
				unseen++
			case rack != "":
				racks[rack] = true
			}
		}
		least, most := outside("", j.policy.Racks, strconv.Itoa(len(racks))), outside("", j.policy.Racks, strconv.Itoa(len(racks)+unseen))
		switch {
		case least != most && j.snapshot.Racks == nil:
			gap = "the saved output does not show the brokers' racks"
		case least != most:
			gap = "a broker that has a replica is down, and its rack is not shown"
		case least != "":
			wrong, want, got = append(wrong, p.ID), least, len(racks)+unseen
		}
	}
	if shown := seen.Placement(); wrong != nil {
		message := fmt.Sprintf("the replicas of %s are in %s, and the policy wants %s", phrase.Partitions(wrong), phrase.Count(got, "rack"), want)
		f := j.breach(j.topic.Replicas.Pos, CauseRacks, CauseRacks, message)
		f.Partitions, f.Want, f.Got = wrong, want, strconv.Itoa(got)
	} else if gap != "" || !shown.Whole {
		j.unknown(cmp.Or(j.topic.Pos, j.policy.Pos), aboutKey(j.topic, CauseRacks, ""), cmp.Or(gap, shown.Why))
	}
}
