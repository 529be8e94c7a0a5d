package rehearse

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// recordTraffic notes the topics that the app writes and reads.
func (r *recorder) recordTraffic(req kmsg.Request) {
	switch req := req.(type) {
	case *kmsg.ProduceRequest:
		for _, t := range req.Topics {
			r.use(r.produced, "produce", r.b.Name(&t.Topic, t.TopicID))
		}
	case *kmsg.FetchRequest:
		for _, t := range req.Topics {
			r.use(r.fetched, "fetch", r.b.Name(&t.Topic, t.TopicID))
		}
	}
}

func (r *recorder) use(topics map[string]bool, verb, name string) {
	if name != "" {
		topics[name] = true
		r.note(verb, name)
	}
}

// usedTopics sorts a set of topics, without Kafka Streams' own and those that the app has deleted again.
func (r *recorder) usedTopics(topics map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(topics)), func(name string) bool {
		return r.isStreamsTopic(name) || r.b.TopicInfo(name) == nil
	})
}
