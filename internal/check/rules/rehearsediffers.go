package rules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// The filter is applied to both sides: narrowing the contract alone would hide what only the app has.

func (r *rehearsal) owns(owner string) bool {
	return r.filter.Owners == nil || slices.Contains(r.filter.Owners, owner)
}

func (r *rehearsal) picksTopic(name string) bool {
	if r.filter.Topics == nil && r.filter.Groups != nil {
		return r.narrowed.Topic(name) != nil
	}
	return r.picksRead(name)
}

func (r *rehearsal) picksRead(name string) bool {
	return r.filter.Topics == nil || slices.ContainsFunc(r.filter.Topics, func(glob string) bool { return r.contract.MatchTopic(glob, name) })
}

func (r *rehearsal) picksGroup(g *contract.Group) bool {
	named := r.filter.Groups == nil || slices.ContainsFunc(r.filter.Groups, func(glob string) bool { return r.contract.MatchGroup(glob, g.Name) })
	return named && (r.filter.Topics == nil || slices.ContainsFunc(g.Topics, r.picksRead))
}

// lacks reports what the app did not do. Of an app that was cut short, that says nothing.
func (r *rehearsal) lacks(at contract.Pos, f finding.Finding) {
	if r.Cut == "" {
		r.add(at, f)
	}
}

func whose(owner string) string { return "the contract gives it to " + cmp.Or(owner, "no owner") }

func (r *rehearsal) topics() {
	for _, want := range r.narrowed.Topics {
		if r.owns(want.Owner) && r.App.Topic(want.Name) == nil && !r.usesAsDeclared(want) {
			r.lacks(want.Pos, about(want, "it is in the contract, and the app does not declare it"))
		}
	}
	for _, got := range r.App.Topics {
		switch want := r.orBare(got.Name); {
		case !r.picksTopic(got.Name):
		case r.Faults[got.Name] != "":
			r.add(want.Pos, withFix(about(want, r.Faults[got.Name]), "Correct the topic's declaration in the code."))
		case !r.contract.Declares(got.Name):
			r.add(want.Pos, undeclared(got.Name, "the app declares it, but it is not in the contract", r.contract.Declared))
		case !r.owns(want.Owner):
			r.add(want.Pos, about(want, "the app declares it, and "+whose(want.Owner)))
		case r.Doubts[got.Name] != "":
			r.unknown(want.Pos, withFix(about(want, ""), "Have the app create the topic, or rehearse it together with the app that does."), r.Doubts[got.Name])
		default:
			r.settings(want, got)
		}
	}
}

func (r *rehearsal) settings(want, got *contract.Topic) {
	const format = "%s: the app declares %s, the contract %s"
	count := func(field string, stated contract.Stated[int], sent int) {
		if stated.IsStated() && stated.Value != sent {
			text := ""
			if sent > 0 {
				text = strconv.Itoa(sent)
			}
			r.add(stated.Pos, mismatch(want, field, strconv.Itoa(stated.Value), text, format))
		}
	}
	count("partitions", want.Partitions, got.Partitions.Value)
	count("replicas", want.Replicas, got.Replicas.Value)
	for _, key := range union(want.Keys(), got.Keys()) {
		stated, inContract := want.Config[key]
		sent, inApp := got.Config[key]
		if inContract != inApp || !topicconfig.Equal(key, stated.Value, sent.Value) {
			r.add(want.PosOf(key), mismatch(want, key, stated.Value, sent.Value, format))
		}
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func ofGroup(g *contract.Group, topic, message string) finding.Finding {
	return finding.Finding{Group: g.Name, Owner: g.Owner, Topic: topic, Message: message}
}

// A consumer commits only once it has records, and the embedded broker starts with none.
const (
	noCommit    = "the app committed no offset, which may only mean that it had no records to read"
	noCommitFix = "Have the command produce a record to each of the group's topics before it starts the app."
)

func withFix(f finding.Finding, fix string) finding.Finding {
	f.Fix = fix
	return f
}

func (r *rehearsal) groups() {
	for _, want := range r.narrowed.Groups {
		switch {
		case r.App.Group(want.Name) != nil, want.Expect == contract.Optional:
		case want.Expect == contract.Offsets:
			r.unknown(want.Pos, withFix(ofGroup(want, "", ""), noCommitFix), noCommit)
		case r.Stalled[want.Name] == "":
			r.lacks(want.Pos, ofGroup(want, "", "it is in the contract, and the app does not join it"))
		}
	}
	for _, got := range r.App.Groups {
		switch want := r.contract.Group(got.Name); {
		case !r.picksGroup(got) && r.narrowed.Group(got.Name) == nil:
		case want == nil:
			r.add(contract.Pos{}, ofGroup(got, "", "the app uses it to read "+cmp.Or(phrase.List(got.Topics, 3), "nothing yet")+", but it is not in the contract"))
		case !r.owns(want.Owner):
			r.add(want.Pos, ofGroup(want, "", "the app uses it, and "+whose(want.Owner)))
		default:
			r.subscription(want, got)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Stalled)) {
		if g := cmp.Or(r.contract.Group(name), &contract.Group{Name: name}); r.picksGroup(g) {
			f := ofGroup(g, "", "")
			f.Fix = "List the topics under the group in the contract, and rehearse creates them first."
			r.unknown(g.Pos, f, r.Stalled[name])
		}
	}
}

func (r *rehearsal) subscription(want, got *contract.Group) {
	switch commits := got.Expect == contract.Offsets; {
	case commits && want.Expect == contract.Running:
		r.lacks(want.Pos, ofGroup(want, "", "the app only commits, and the contract expects it to join"))
	case !commits && want.Expect == contract.Offsets:
		r.add(want.Pos, ofGroup(want, "", "the app joins it, and the contract expects only commits"))
	}
	for _, topic := range union(want.Topics, got.Topics) {
		switch stated, read := slices.Contains(want.Topics, topic), slices.Contains(got.Topics, topic); {
		case len(want.Topics) == 0, stated == read, !r.picksRead(topic):
		case read:
			r.add(want.Pos, ofGroup(want, topic, "the app reads "+topic+", which the contract does not list"))
		case got.Expect == contract.Offsets:
			r.unknown(want.Pos, withFix(ofGroup(want, topic, ""), noCommitFix), noCommit)
		case slices.Contains(r.Ungrouped, topic):
			f := ofGroup(want, topic, "the contract lists "+topic+", which the app reads without the group")
			f.Cause = causeNoGroup
			r.add(want.Pos, f)
		default:
			r.lacks(want.Pos, ofGroup(want, topic, "the contract lists "+topic+", which the app does not read"))
		}
	}
}
