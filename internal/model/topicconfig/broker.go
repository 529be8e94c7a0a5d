package topicconfig

import "strings"

// brokerKeys are the broker's names for topic keys, where they are not "log." or "log.cleaner." and the topic's own.
var brokerKeys = map[string]string{
	"log.cleaner.min.cleanable.ratio": "min.cleanable.dirty.ratio",
	"log.flush.interval.messages":     "flush.messages",
	"log.flush.interval.ms":           "flush.ms",
	"log.index.size.max.bytes":        "segment.index.bytes",
	"log.retention.hours":             Retention,
	"log.retention.minutes":           Retention,
	"log.roll.hours":                  SegmentAge,
	"log.roll.jitter.hours":           "segment.jitter.ms",
	"log.roll.jitter.ms":              "segment.jitter.ms",
	"log.roll.ms":                     SegmentAge,
	"log.segment.delete.delay.ms":     "file.delete.delay.ms",
	"message.max.bytes":               "max.message.bytes",
}

// ForBrokerKey returns the topic key whose default a broker key sets, or "".
func ForBrokerKey(name string) string {
	for _, prefix := range []string{"log.cleaner.", "log."} {
		if own, ok := strings.CutPrefix(name, prefix); ok && IsKnown(own) {
			return own
		}
	}
	return brokerKeys[name]
}
