package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// recreatedFor is how long a re-creation stays a finding: long enough for an alert to fire and be seen.
const recreatedFor = time.Hour

type identity struct {
	id      string
	changed time.Time
}

// identities has the last id of each topic that the contract declares or has a group read.
type identities map[string]identity

// judge finds the topics that were deleted and created again, which no single check can show.
func (known *identities) judge(c *contract.Contract, s *cluster.Snapshot) (findings []finding.Finding) {
	next := identities{}
	for _, t := range topicsOf(c) {
		now := (*known)[t.Name]
		id := cmp.Or(s.Topic(t.Name).ID, now.id)
		if now.id != "" && now.id != id {
			now.changed = s.Taken
		}
		now.id = id
		next[t.Name] = now
		if s.Taken.Sub(now.changed) < recreatedFor {
			findings = append(findings, rules.Must(rules.TopicMissing).New(t.Pos, finding.Finding{
				Topic: t.Name, Owner: t.Owner, Cause: rules.CauseRecreated,
				Message: "the topic was deleted and created again, as seen at " + now.changed.Format(time.RFC3339),
			}))
		}
	}
	*known = next
	return findings
}

func topicsOf(c *contract.Contract) []*contract.Topic {
	topics, added := slices.Clone(c.Topics), map[string]bool{}
	for _, g := range c.Groups {
		for _, name := range g.Topics {
			if c.Topic(name) == nil && !added[name] {
				topics, added[name] = append(topics, &contract.Topic{Name: name, Pos: g.Pos}), true
			}
		}
	}
	return topics
}
