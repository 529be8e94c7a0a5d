package rehearse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/embedded"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A spec is a topic's settings. A count of zero is left to the broker.
type spec struct {
	partitions, replicas int
	config               map[string]string
}

func specOf(t kmsg.CreateTopicsRequestTopic) spec {
	s := spec{config: map[string]string{}}
	s.partitions, s.replicas = embedded.Counts(t)
	for _, c := range t.Configs {
		s.config[c.Name] = text(c.Value)
	}
	return s
}

func (s spec) equal(other spec) bool {
	for key, value := range s.config {
		if theirs, ok := other.config[key]; !ok || !topicconfig.Equal(key, value, theirs) {
			return false
		}
	}
	return s.partitions == other.partitions && s.replicas == other.replicas && len(s.config) == len(other.config)
}

func (s spec) topic(name string) *contract.Topic {
	t := &contract.Topic{Name: name, Config: map[string]contract.Setting{}}
	t.Partitions.Value, t.Replicas.Value = s.partitions, s.replicas
	for key, value := range s.config {
		t.Config[key] = contract.Setting{Value: value}
	}
	return t
}

func (s spec) alter(op kmsg.IncrementalAlterConfigOp, key, value string) {
	switch op {
	case kmsg.IncrementalAlterConfigOpSet:
		s.config[key] = value
	case kmsg.IncrementalAlterConfigOpDelete:
		delete(s.config, key)
	default:
		list, ok := s.config[key]
		if !ok {
			list = topicconfig.Defaults()[key]
		}
		given := items(value)
		kept := slices.DeleteFunc(items(list), func(item string) bool { return slices.Contains(given, item) })
		if op == kmsg.IncrementalAlterConfigOpAppend {
			kept = append(kept, given...)
		}
		s.config[key] = strings.Join(kept, ",")
	}
}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// illegal names a value that Kafka would refuse. The embedded broker takes any.
func (s spec) illegal() string {
	for _, key := range slices.Sorted(maps.Keys(s.config)) {
		value := s.config[key]
		if normal, err := topicconfig.Normalize(key, value); err != nil {
			return fmt.Sprintf("Kafka would refuse the app's %s: %v", key, err)
		} else if topicconfig.IsKnown(key) && !topicconfig.Equal(key, normal, value) {
			return fmt.Sprintf("Kafka would refuse the app's %s: %q is not a plain number", key, value)
		}
	}
	return ""
}
