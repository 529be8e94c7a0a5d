package rules

import (
	"slices"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

// Query says what must be read to judge the contract by the selected rules.
func (s Selection) Query(c *contract.Contract) cluster.Query {
	var need reads
	for _, r := range For(c) {
		if s.Has(r.ID) && r.appliesTo(c) {
			need |= r.reads
		}
	}
	q := cluster.Query{AllTopics: need&listing != 0 && !c.Narrowed(), Brokers: need&brokers != 0, Offsets: map[string][]string{}}
	q.Internal = need&internalTopics != 0
	q.MaxLag, q.Replicas = map[string]int64{}, map[string]int{}
	for _, t := range c.Topics {
		if need&(topics|configs|coveredTopics) != 0 {
			q.Topics = append(q.Topics, t.Name)
		}
		if need&reassignments != 0 && hasReplicas(t) {
			q.Replicas[t.Name] = t.Replicas.Value
		}
		if need&configs != 0 {
			q.Configs = append(q.Configs, t.Name)
		}
	}
	for _, g := range c.Groups {
		if need&groups != 0 {
			q.Groups, q.Topics = append(q.Groups, g.Name), append(q.Topics, g.Topics...)
		}
		for _, join := range g.Joins {
			if need&joinedTopics != 0 {
				q.Topics = append(q.Topics, join.Value...)
			}
		}
		if need&backlogs != 0 && hasMaxLag(g) {
			q.Offsets[g.Name], q.MaxLag[g.Name] = g.Topics, g.MaxLag.Value
		}
		if hasTopics(g) && (need&commits != 0 || need&commitsIfNoJoins != 0 && g.Expect == contract.Offsets) {
			q.Offsets[g.Name] = g.Topics
		}
	}
	for _, t := range c.Absent {
		if need&absentTopics != 0 {
			q.Topics = append(q.Topics, t.Name)
		}
	}
	// A listing shows it anyway, and costs no request.
	if len(q.Replicas) > 0 && !q.AllTopics {
		q.Topics = append(q.Topics, cluster.MoveTopic)
	}
	if need&coveredTopics != 0 {
		q.Configs = append(q.Configs, s.configsForPolicies(c, need&configs != 0)...)
	}
	slices.Sort(q.Topics)
	q.Topics = slices.Compact(q.Topics)
	return q
}

// configsForPolicies returns the topics whose configs a selected policy bounds.
func (s Selection) configsForPolicies(c *contract.Contract, hasDeclared bool) (names []string) {
	policies := slices.DeleteFunc(slices.Clone(c.Policies), func(p *contract.Policy) bool { return len(p.Config) == 0 || !s.Has(policyArea+p.Name) })
	subjects := unentered(slices.Concat(resolution(c).Undeclared, resolution(c).SetAside))
	if !hasDeclared {
		subjects = append(subjects, c.Topics...)
	}
	for _, t := range subjects {
		if slices.ContainsFunc(policies, func(p *contract.Policy) bool { return c.Covers(p, t) }) {
			names = append(names, t.Name)
		}
	}
	return names
}
