package apply

import (
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// pending returns what is worth waiting for although no step can bring it about, or "".
// Brokers may still be starting, and another owner may be creating its topic.
func (r *run) pending(last Result) string {
	for _, f := range last.Findings {
		if f.Level != finding.Error {
			continue
		}
		down := f.Rule == rules.TopicOffline || f.Rule == rules.TopicUnwritable
		theirs := f.Rule == rules.TopicMissing && r.o.OwnedOnly && r.o.isForeign(r.c.Topic(f.Topic)) || f.Rule == rules.FamilyEmpty
		// A new partition may have no leader for a moment, so that is waited for in any case.
		if (down || theirs) && r.o.Wait > 0 || down && r.addedPartitions(f.Topic) {
			return f.Topic + ": " + f.Message
		}
	}
	for _, step := range last.Steps {
		if (step.Waits == plan.WaitsForSync || step.Waits == plan.WaitsForBrokers || step.Waits == plan.WaitsForReassignment) && step.Approve == nil && r.o.Wait > 0 {
			return step.Topic + ": " + step.WhyHeld()
		}
	}
	return ""
}

func (r *run) addedPartitions(topic string) bool {
	return r.attempts[plan.ID{Action: plan.Create, Topic: topic}] != nil || r.attempts[plan.ID{Action: plan.Grow, Topic: topic}] != nil
}
