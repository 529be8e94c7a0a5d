package plan

import (
	"testing"

	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

func TestEveryKeyOfKafkaIsClassedByWhatItCanLose(t *testing.T) {
	for _, key := range topicconfig.Keys() {
		if _, classed := effects[key]; !classed {
			t.Errorf("%s has no entry in effects: decide whether a new value can lose records", key)
		}
	}
	for key := range effects {
		if !topicconfig.IsKnown(key) {
			t.Errorf("%s is no key of Kafka", key)
		}
	}
}
