package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A Change is one difference between an older contract and the present one.
type Change struct {
	// Kind is topic, family, group, policy, waiver, approval or cluster.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Field is empty if the change is to the whole entry.
	Field string `json:"field,omitempty"`
	// Change is added, removed or changed.
	Change string `json:"change"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	// Stays says that what was removed is on the cluster, or may be, and that nothing judges it any more.
	Stays bool `json:"stays,omitempty"`
}

const removed = "removed"

// ChangesSince compares the whole contracts, and keeps the topics, families and groups that the filter picks in either.
func (c *Contract) ChangesSince(base *Contract) []Change {
	before, after := base.Whole().Render(), c.Whole().Render()
	pickedBefore, pickedAfter := base.Whole().pick(c.filter).Render(), c.Render()
	changes := fieldChanges("cluster", "", before["cluster"], after["cluster"])
	for _, kind := range [][2]string{{"topic", "topics"}, {"family", "families"}, {"group", "groups"}, {"policy", "policies"}} {
		entries := func(r Rendering) Rendering { entries, _ := r[kind[1]].(Rendering); return entries }
		for _, name := range union(entries(pickedBefore), entries(pickedAfter)) {
			switch was, is := entries(before)[name], entries(after)[name]; {
			case is == nil:
				changes = append(changes, Change{Kind: kind[0], Name: name, Change: removed})
			case was == nil && !c.IsAbsent(name):
				changes = append(changes, Change{Kind: kind[0], Name: name, Change: "added"})
			case kind[0] == "topic" && c.IsAbsent(name) && !base.IsAbsent(name):
				changes = append(changes, Change{Kind: "topic", Name: name, Field: "absent", Change: "added", To: "true"})
			default:
				changes = append(changes, fieldChanges(kind[0], name, was, is)...)
			}
		}
	}
	for _, kind := range []string{"waiver", "approval"} {
		was, is := byText(before[kind+"s"]), byText(after[kind+"s"])
		for _, text := range union(was, is) {
			if was[text] != is[text] {
				changes = append(changes, Change{Kind: kind, Name: text, Change: map[bool]string{true: "added", false: removed}[is[text]]})
			}
		}
	}
	return append([]Change{}, changes...)
}

func union[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func byText(list any) map[string]bool {
	items, _ := list.([]any)
	texts := map[string]bool{}
	for _, item := range items {
		texts[textOf(item)] = true
	}
	return texts
}

func textOf(value any) string {
	switch value.(type) {
	case []any, Rendering:
		text, _ := json.Marshal(value) // a rendering cannot fail
		return string(text)
	}
	return fmt.Sprint(value)
}

func fieldChanges(kind, name string, before, after any) (changes []Change) {
	was, is := map[string]string{}, map[string]string{}
	flatten("", before, was)
	flatten("", after, is)
	for _, field := range union(was, is) {
		from, had := was[field]
		to, has := is[field]
		change := Change{Kind: kind, Name: name, Field: field, Change: "changed", From: from, To: to}
		switch {
		case had && has && from == to:
			continue
		case !had:
			change.Change = "added"
		case !has:
			change.Change = removed
		}
		changes = append(changes, change)
	}
	return changes
}

func flatten(path string, value any, into map[string]string) {
	fields, isMapping := value.(Rendering)
	for name, field := range fields {
		flatten(strings.TrimPrefix(path+"."+name, "."), field, into)
	}
	if path != "" && (!isMapping || len(fields) == 0) {
		into[path] = textOf(value)
	}
}

// Leftovers asks for what MarkLeftovers needs.
func Leftovers(changes []Change) (q cluster.Query) {
	for _, change := range changes {
		if change.Change == removed && change.Kind == "topic" {
			q.Topics = append(q.Topics, change.Name)
		}
		q.AllTopics = q.AllTopics || change.Change == removed && change.Kind == "family"
	}
	q.Topics = slices.Compact(q.Topics)
	q.Configs = q.Topics
	return q
}

// MarkLeftovers says which of the removed topics, families and config keys stay on a cluster with nothing to judge them.
func (c *Contract) MarkLeftovers(changes []Change, base *Contract, s *cluster.Snapshot) {
	for i, change := range changes {
		key, isKey := strings.CutPrefix(change.Field, "config.")
		switch seen := s.Topic(change.Name); {
		case change.Change != removed:
		case change.Kind == "topic" && change.Field == "":
			changes[i].Stays = !seen.Absent() && !c.Declares(change.Name)
		case change.Kind == "topic" && isKey:
			_, unset := cmp.Or(c.Whole().Entry(change.Name), &Topic{}).Unset[key]
			set := seen.IsSet(key)
			changes[i].Stays = !seen.Absent() && !unset && (set.Value || !set.Known)
		case change.Kind == "family" && change.Field == "":
			family := base.Whole().Families[slices.IndexFunc(base.Whole().Families, func(f *Family) bool { return f.Text == change.Name })]
			changes[i].Stays = !s.Listing.Whole
			for name, t := range s.Topics {
				changes[i].Stays = changes[i].Stays || t.Present() && family.Matches(name) && !c.Declares(name)
			}
		}
	}
}
