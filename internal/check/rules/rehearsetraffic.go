package rules

import (
	"fmt"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// The causes of a rehearsal's findings.
const (
	causeProduced   = "produced"
	causeNoGroup    = "no-group"
	causeBlindGroup = "blind-group"
)

var (
	producedCause = Cause{causeProduced, "Add the topic to the contract, so that `topicguard apply` creates it before the app starts. " +
		"If you give it settings that the app does not declare, also give it an owner other than the app's."}
	noGroupCause    = Cause{causeNoGroup, "List the topic under `topics` with `read_without_group: true`, and under no group of this app."}
	blindGroupCause = Cause{causeBlindGroup, "Have the app create and grow its topics before it subscribes, or run `topicguard apply` before it starts."}
)

// A BlindGroup holds only the partitions that a topic had when the group joined.
type BlindGroup struct {
	Group, Topic     string
	Held, Partitions int
}

// Uses reports whether the app writes a topic or reads it, with a group or without.
func (r *Recording) Uses(topic string) bool {
	return slices.Contains(r.Produced, topic) || slices.Contains(r.Ungrouped, topic) ||
		slices.ContainsFunc(r.App.Groups, func(g *contract.Group) bool { return slices.Contains(g.Topics, topic) })
}

// usesAsDeclared reports whether the contract has a topic because the app uses it, so that the app need not create it.
func (r *rehearsal) usesAsDeclared(t *contract.Topic) bool {
	statesNothing := !t.Partitions.IsStated() && !t.Replicas.IsStated() && len(t.Config) == 0
	return t.Ungrouped && slices.Contains(r.Ungrouped, t.Name) || statesNothing && slices.Contains(r.Produced, t.Name)
}

// isStray reports whether a topic is in scope, and neither the contract nor the app declares it.
func (r *rehearsal) isStray(name string) bool {
	return r.picksTopic(name) && !r.contract.Declares(name) && r.App.Topic(name) == nil
}

func (r *rehearsal) strayWrites() {
	for _, name := range r.Produced {
		if r.isStray(name) {
			message := "the app produces to it, but it is not in the contract, so it may be auto-created with the broker's defaults"
			r.add(contract.Pos{}, finding.Finding{Topic: name, Cause: causeProduced, Message: message})
		}
	}
}

func (r *rehearsal) strayReads() {
	for _, name := range r.Ungrouped {
		// A topic that a group lists is judged with that group.
		listed := slices.ContainsFunc(r.narrowed.Groups, func(g *contract.Group) bool { return slices.Contains(g.Topics, name) })
		if r.isStray(name) && !listed {
			r.add(contract.Pos{}, finding.Finding{Topic: name, Cause: causeNoGroup, Message: "the app reads it without a group, but it is not in the contract"})
		}
	}
}

func (r *rehearsal) blindGroups() {
	for _, b := range r.Blind {
		if !r.picksTopic(b.Topic) {
			continue
		}
		g := r.contract.Group(b.Group)
		if g == nil {
			g = &contract.Group{Name: b.Group}
		}
		f := ofGroup(g, b.Topic, fmt.Sprintf("it holds %d of the %s of %s, which grew after it subscribed; %s",
			b.Held, phrase.Count(b.Partitions, "partition"), b.Topic, ClassicDelay))
		f.Cause = causeBlindGroup
		r.add(g.Pos, f)
	}
}
