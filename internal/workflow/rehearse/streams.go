package rehearse

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

// streamsAssignor is the protocol with which a Kafka Streams app joins its group.
const streamsAssignor = "stream"

// isStreamsTopic reports whether Kafka Streams makes a topic for the app. Its partition count
// follows the input's, so the one seen here must not get into a contract.
func (r *recorder) isStreamsTopic(topic string) bool {
	for name, g := range r.groups {
		if g.streams && strings.HasPrefix(topic, name+"-") && cluster.IsStreamsTopic(topic) {
			return true
		}
	}
	return false
}

// tellsToStop reads the user data of a Streams assignment. From version 7 it ends with an error code and a time.
func tellsToStop(data []byte) bool {
	const none, versionProbing = 0, 2
	if len(data) < 16 || binary.BigEndian.Uint32(data) < 7 {
		return false
	}
	code := binary.BigEndian.Uint32(data[len(data)-12:])
	return code != none && code != versionProbing
}

// deadStreams says why a Streams app could not start, and what to do. Its process often lives on, or exits with 0.
func (r *recorder) deadStreams() (why, fix string) {
	for _, name := range slices.Sorted(maps.Keys(r.groups)) {
		g := r.groups[name]
		if !g.streams {
			continue
		}
		missing := slices.DeleteFunc(slices.Sorted(maps.Keys(g.subscribed)), func(topic string) bool {
			return r.isStreamsTopic(topic) || r.b.TopicInfo(topic) != nil && !r.standIns[topic]
		})
		switch {
		case len(missing) > 0:
			return fmt.Sprintf("the Kafka Streams app %s cannot start without %s, which nothing created", name, phrase.List(missing, 5)),
				fmt.Sprintf("Put `groups: {%s: {topics: [%s]}}` in the contract, and rehearse creates what is listed there first. "+
					"To draft the rest, run it again with --write --yes.", name, strings.Join(missing, ", "))
		case g.toldToStop:
			return "the Kafka Streams app " + name + " could not assign its tasks, and stopped",
				"See the app's own output. If it names a missing source topic, list that topic under the group in the contract."
		}
	}
	return "", ""
}
