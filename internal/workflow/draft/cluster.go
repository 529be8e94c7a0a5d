package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A survey goes through a snapshot, and gathers names under what there is to say of them.
type survey struct {
	*Draft
	seen        *cluster.Snapshot
	filter      contract.Filter
	notes, gaps map[string][]string
}

// fromSnapshot drafts the topics and live groups that match the filter's globs. The gaps are those known so far.
func fromSnapshot(s *cluster.Snapshot, filter contract.Filter, gaps []string) (*Draft, error) {
	v := survey{&Draft{id: s.ID.Value, Gaps: gaps}, s, filter, map[string][]string{}, map[string][]string{}}
	if s.Unreachable != "" {
		v.Gaps = []string{s.Unreachable}
		return v.Draft, nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Topics)) {
		v.topic(name, s.Topics[name])
		if s.Listing.Whole && !s.Topics[name].Absent() {
			v.found.Live = append(v.found.Live, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		v.group(name, s.Groups[name])
	}
	for _, why := range slices.Sorted(maps.Keys(v.gaps)) {
		v.Gaps = append(v.Gaps, phrase.List(v.gaps[why], 8)+": "+why)
	}
	for _, what := range slices.Sorted(maps.Keys(v.notes)) {
		v.note(what, v.notes[what])
	}
	v.markState()
	return v.Draft, v.checkFilter()
}

// checkFilter refuses a glob that brought nothing, unless a gap may be why.
func (v survey) checkFilter() error {
	if v.Gaps != nil {
		return nil
	}
	for _, glob := range v.filter.Topics {
		if !slices.ContainsFunc(v.Topics, func(t *contract.Topic) bool { return contract.Match(glob, t.Name) }) {
			return fmt.Errorf("no topic matches %q", glob)
		}
	}
	for _, glob := range v.filter.Groups {
		if !slices.ContainsFunc(v.Groups, func(g *contract.Group) bool { return contract.Match(glob, g.Name) }) {
			return fmt.Errorf("no group that holds a partition of the drafted topics matches %q", glob)
		}
	}
	return nil
}

func picked(globs []string, name string) bool {
	return globs == nil || slices.ContainsFunc(globs, func(glob string) bool { return contract.Match(glob, name) })
}

// wanted leaves out internal topics, as topic/undeclared does, unless a glob asks for them by their underscore.
func (v survey) wanted(name string) bool {
	if !strings.HasPrefix(name, "_") && !v.seen.Topic(name).Internal {
		return picked(v.filter.Topics, name)
	}
	return slices.ContainsFunc(v.filter.Topics, func(glob string) bool {
		return (strings.HasPrefix(glob, "_") || glob == name) && contract.Match(glob, name)
	})
}

func gather(names map[string][]string, what, name string) {
	if list := names[what]; len(list) == 0 || list[len(list)-1] != name {
		names[what] = append(list, name)
	}
}

func (v survey) topic(name string, seen *cluster.Topic) {
	switch {
	case seen.Absent(), !picked(v.filter.Topics, name):
		return
	case !v.wanted(name):
		gather(v.notes, "left out as internal", name)
		return
	case !seen.Exists.Known:
		gather(v.gaps, cmp.Or(seen.Exists.Why, "it is not known whether the topic exists"), name)
		return
	}
	t := &contract.Topic{Name: name, Config: map[string]contract.Setting{}}
	t.Partitions.Value, t.Replicas.Value = seen.PartitionCount.Value, seen.FewestReplicas().Value
	if !seen.PartitionCount.Known || !seen.ReplicaCount.Known {
		gather(v.gaps, cmp.Or(seen.PartitionCount.Why, seen.ReplicaCount.Why, "its partitions and replicas were not shown"), name)
	}
	if !seen.Overrides.Certain() {
		gather(v.gaps, seen.WhyNoOverrides(), name)
	}
	for key, s := range seen.Config {
		// A topic that is compacted by the broker's default is still meant to be.
		compacts := key == topicconfig.CleanupPolicy && topicconfig.Compacts(s.Value)
		switch {
		case topicconfig.IsThrottle(key), s.Origin == cluster.Inherited && !compacts:
		case s.Hidden:
			gather(v.notes, "left out, as the broker hides the value of "+key, name)
		default:
			t.Config[key] = contract.Setting{Value: s.Value}
		}
	}
	v.Topics = append(v.Topics, t)
}
