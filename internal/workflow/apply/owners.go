package apply

import (
	"cmp"
	"slices"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// isForeign reports whether a topic is in the run only because the owners' groups read it.
func (o Options) isForeign(t *contract.Topic) bool {
	return o.Owners != nil && !slices.Contains(o.Owners, t.Owner)
}

// split returns the contract with the topics that the run may change, and with the others.
func (o Options) split(c *contract.Contract) (ours, theirs *contract.Contract) {
	ours, theirs = new(*c), new(*c)
	ours.Topics, theirs.Topics, theirs.Absent = nil, nil, nil
	for _, t := range c.Topics {
		if o.OwnedOnly && o.isForeign(t) {
			theirs.Topics = append(theirs.Topics, t)
		} else {
			ours.Topics = append(ours.Topics, t)
		}
	}
	return ours, theirs
}

// leftToOwners rewords the findings on topics that the run may not change. Such a topic must exist,
// or a consumer would auto-create it. Any other difference only warns, since this contract may be the older one.
func leftToOwners(findings []finding.Finding) []finding.Finding {
	for i := range findings {
		f := &findings[i]
		if f.Rule != rules.TopicMissing {
			asWarnings(findings[i : i+1])
		}
		if f.RunsApply {
			owner := cmp.Or(f.Owner, "whoever owns the topic")
			f.Fix = "Ask " + owner + " to apply the contract, or take their newer one. This run changes only its own topics."
		}
	}
	return findings
}
