package cluster

import (
	"slices"
	"strings"
)

// A StreamsApp is what a group shows of a Kafka Streams app.
type StreamsApp struct {
	// Sources are the topics that its topology reads. Only a streams group shows them.
	Sources  []string        `json:"sources,omitempty"`
	Internal []InternalTopic `json:"internal,omitempty"`
	// Listed is whole when Internal has every internal topic.
	Listed Extent `json:"listed,omitzero"`
}

// An InternalTopic is a changelog or a repartition topic. A classic group shows only its name.
type InternalTopic struct {
	Name      string `json:"name"`
	Changelog bool   `json:"changelog,omitempty"`
	// Partitions and Config are what the app expects, as far as it says.
	Partitions int               `json:"partitions,omitempty"`
	Config     map[string]string `json:"config,omitempty"`
}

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
