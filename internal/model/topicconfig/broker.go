package topicconfig

import (
	"strconv"
	"strings"
)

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

// millisIn has the broker keys that count in another unit. The finest one that has a value wins.
var millisIn = []struct {
	suffix string
	millis int64
}{{".hours", 3_600_000}, {".minutes", 60_000}}

// Inherited returns the values that a topic gets from a broker with these settings, where it sets none itself.
func Inherited(broker map[string]string) map[string]string {
	values := map[string]string{}
	// No broker key stands behind these, or only one that is seldom set.
	for _, name := range []string{RemoteStorage, "remote.log.copy.disable", "remote.log.delete.on.disable", "flush.ms"} {
		values[name] = keys[name].fallback
	}
	for _, unit := range millisIn {
		for name, value := range broker {
			if n, ok := Int(value); ok && strings.HasSuffix(name, unit.suffix) && brokerKeys[name] != "" {
				values[brokerKeys[name]] = strconv.FormatInt(max(n*unit.millis, -1), 10)
			}
		}
	}
	for name, value := range broker {
		if own := ForBrokerKey(name); own != "" && !strings.HasSuffix(name, ".hours") && !strings.HasSuffix(name, ".minutes") {
			values[own] = value
		} else if IsKnown(name) {
			values[name] = value
		}
	}
	return values
}
