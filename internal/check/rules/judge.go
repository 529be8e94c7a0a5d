package rules

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A judge carries one run through the rules.
type judge struct {
	contract *contract.Contract
	snapshot *cluster.Snapshot // nil in Lint
	selected Selection
	now      time.Time

	live []liveTopic // once a policy has asked

	rule     *Rule
	findings []finding.Finding
}

// Lint judges the contract alone, on its declared values.
func Lint(c *contract.Contract, sel Selection, now time.Time) []finding.Finding {
	j := &judge{contract: c.WithSamples(), selected: sel, now: now}
	for _, j.rule = range For(c) {
		if j.rule.lint != nil && sel.Has(j.rule.ID) {
			j.rule.lint(j)
		}
	}
	return Waive(c, j.findings, now)
}

// Illegal returns what Kafka would refuse, or accept and then not honour. Neither waiting nor applying can mend it.
func Illegal(c *contract.Contract, sel Selection, now time.Time) []finding.Finding {
	found := Lint(c, sel.In(BeforeApply), now)
	return slices.DeleteFunc(found, func(f finding.Finding) bool { return !f.Fails(finding.Error) })
}

// Check judges a snapshot, on its effective values.
func Check(c *contract.Contract, s *cluster.Snapshot, sel Selection, now time.Time) []finding.Finding {
	if refusal := WrongCluster(c, s.ID); refusal != nil {
		return refusal
	}
	c = c.Resolve(s)
	j := &judge{contract: c, snapshot: s, selected: sel, now: now}
	for _, j.rule = range For(c) {
		if j.rule.check != nil && (sel.Has(j.rule.ID) || j.cannotSkip()) && j.rule.appliesTo(c) {
			j.rule.check(j)
		}
	}
	if s.Unreachable != "" && !s.AutoCreate.Known {
		return Waive(c, oncePerRule(j.findings, s.Unreachable), now)
	}
	return Waive(c, j.findings, now)
}

// oncePerRule keeps a cluster that gave no answer from filling the report with
// one unknown for each topic, and from passing whatever was selected.
func oncePerRule(findings []finding.Finding, cause string) []finding.Finding {
	seen := map[string]bool{}
	var out []finding.Finding
	for _, f := range findings {
		switch {
		case f.Level != finding.Unknown:
			out = append(out, f)
		case !seen[f.Rule]:
			seen[f.Rule] = true
			out = append(out, Unreachable(f.Rule, cause))
		}
	}
	if len(seen) == 0 {
		out = append(out, Unreachable(ClusterID, cause))
	}
	return out
}

// Unreachable is a rule's finding when nothing at all could be read. No waiver covers it.
func Unreachable(id, cause string) finding.Finding {
	f := Must(id).Unknown(contract.Pos{}, finding.Finding{}, cause)
	f.Stakes = finding.Unwaivable
	return f
}

func (j *judge) add(at contract.Pos, f finding.Finding) {
	j.findings = append(j.findings, j.rule.New(at, f))
}

func (j *judge) unknown(at contract.Pos, f finding.Finding, cause string) {
	j.findings = append(j.findings, j.rule.Unknown(at, f, cause))
}

// unshown is unknown for a fact that saved output lacks as a matter of course. It cannot fail
// the run unless --only names the rule: the output of Kafka's tools could otherwise never pass.
func (j *judge) unshown(at contract.Pos, f finding.Finding, cause string) {
	f = j.rule.Unknown(at, f, cause)
	if !slices.Contains(j.selected.named, j.rule.ID) {
		f.Stakes = finding.Info
	}
	j.findings = append(j.findings, f)
}

// about starts a finding on a topic.
func about(t *contract.Topic, message string) finding.Finding {
	return finding.Finding{Topic: t.Name, Owner: t.Owner, Message: message}
}

func aboutKey(t *contract.Topic, key, message string) finding.Finding {
	f := about(t, message)
	f.Key = key
	return f
}

// present returns the topic if it is known to exist. Otherwise the current
// rule is unknown for it, unless topic/missing already says that it is absent.
func (j *judge) present(t *contract.Topic) (*cluster.Topic, bool) {
	seen := j.snapshot.Topic(t.Name)
	switch {
	case !seen.Exists.Known:
		j.unknown(t.Pos, about(t, ""), seen.Exists.Why)
	case seen.Absent() && !j.selected.Has(TopicMissing):
		j.unknown(t.Pos, about(t, ""), "the topic does not exist")
	}
	return seen, seen.Present()
}

// eachTopic makes a check of a function that judges one existing topic. It
// passes over the topics for which any of the conditions is false.
func eachTopic(check func(*judge, *contract.Topic, *cluster.Topic), conditions ...func(*contract.Topic) bool) func(*judge) {
	return eachDeclared(func(j *judge, t *contract.Topic) {
		if seen, ok := j.present(t); ok {
			check(j, t, seen)
		}
	}, conditions...)
}

func eachDeclared(check func(*judge, *contract.Topic), conditions ...func(*contract.Topic) bool) func(*judge) {
	return func(j *judge) {
		for _, t := range j.contract.Topics {
			if !slices.ContainsFunc(conditions, func(holds func(*contract.Topic) bool) bool { return !holds(t) }) {
				check(j, t)
			}
		}
	}
}
