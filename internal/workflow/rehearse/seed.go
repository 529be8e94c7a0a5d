package rehearse

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/base/child"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

// foreign returns the topics that the app reads and that someone else creates.
func (o Options) foreign() []string {
	owns := func(owner string) bool { return o.Owners == nil || slices.Contains(o.Owners, owner) }
	var names []string
	for _, t := range o.Contract.Topics {
		// If the app creates the topic too, it can lose the race only while the topic is absent.
		if t.Ungrouped && (!o.Race || !owns(t.Owner)) {
			names = append(names, t.Name)
		}
	}
	for _, g := range o.Contract.Groups {
		for _, name := range g.Topics {
			if t := o.Contract.Topic(name); owns(g.Owner) && (t == nil || !owns(t.Owner)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// seed creates topics as their owners would have. Many apps do not start without them.
func (r *recorder) seed(names []string) {
	for _, name := range names {
		r.seeds[name] = false
		partitions, config := 1, map[string]string{}
		if t := r.Contract.Topic(name); t != nil {
			partitions = max(t.Partitions.Value, 1)
			r.b.SetReplicas(name, t.Replicas.Value)
			for key, setting := range t.Config {
				config[key] = setting.Value
			}
		}
		_ = r.b.CreateTopic(name, int32(partitions), config) // colliding names are lint's business
	}
	if names != nil {
		r.Progress("created " + phrase.List(names, 5) + ", which by the contract the app only reads")
	}
}

// recordSearch notes the requests by which an app can learn that it need not create a topic.
func (r *recorder) recordSearch(req kmsg.Request) {
	var names []string
	switch req := req.(type) {
	case *kmsg.MetadataRequest:
		if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
			names = slices.Collect(maps.Keys(r.seeds))
		} else if !req.AllowAutoTopicCreation {
			for _, t := range req.Topics {
				names = append(names, r.b.Name(t.Topic, t.TopicID))
			}
		}
	case *kmsg.DescribeTopicPartitionsRequest:
		if len(req.Topics) == 0 {
			names = slices.Collect(maps.Keys(r.seeds))
		}
		for _, t := range req.Topics {
			names = append(names, t.Topic)
		}
	case *kmsg.DescribeConfigsRequest:
		for _, res := range req.Resources {
			names = append(names, res.ResourceName)
		}
	}
	for _, name := range names {
		if _, seeded := r.seeds[name]; seeded {
			r.seeds[name] = true
		}
	}
}

func (r *recorder) foundSeeds() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.seeds)), func(name string) bool { return !r.seeds[name] || r.topics[name] != nil })
}

// addHidden runs the app again with nothing created for it. An app that creates a topic unless it exists sends the
// same requests as one that only needs it, until the topic is absent. Then the second kind may well fail, so only what it declares counts.
func (t appRun) addHidden(ctx context.Context, app child.Command, o Options) error {
	if len(t.found) == 0 {
		return nil
	}
	o.Progress("running the app again without " + phrase.List(t.found, 5) + ", to see whether it would create what it found")
	again, err := rerun(ctx, app, o, nil)
	if err != nil {
		return err
	}
	for _, name := range t.found {
		if declared := again.App.Topic(name); declared != nil {
			t.App.Topics, t.App.Declared = append(t.App.Topics, declared), append(t.App.Declared, name)
			if fault := again.Faults[name]; fault != "" {
				t.Faults[name] = fault
			}
		}
	}
	slices.SortFunc(t.App.Topics, func(a, b *contract.Topic) int { return strings.Compare(a.Name, b.Name) })
	slices.Sort(t.App.Declared)
	return nil
}
