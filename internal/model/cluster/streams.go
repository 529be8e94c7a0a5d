package cluster

import (
	"slices"
	"strings"
)

// StreamsGroup is the kind of a Kafka Streams app's group under KIP-1071. Without that, its group is classic.
const StreamsGroup Kind = "streams"

// The last two are those of a foreign-key join.
var streamsSuffixes = []string{"-changelog", "-repartition", "-subscription-registration-topic", "-subscription-response-topic"}

// IsStreamsTopic reports whether a name ends as those of Kafka Streams' internal topics do. They start with the app's id.
func IsStreamsTopic(name string) bool {
	// An unnamed foreign-key join puts a number before "-topic".
	if strings.Contains(name, "-KTABLE-FK-JOIN-SUBSCRIPTION-") {
		return true
	}
	return slices.ContainsFunc(streamsSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
