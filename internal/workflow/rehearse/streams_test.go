package rehearse

import (
	"encoding/hex"
	"testing"
)

// The assignments are those that Kafka Streams 4.4.0 sent in a rehearsal.
func TestAStreamsAssignmentShowsWhetherTheAppMustStop(t *testing.T) {
	for assignment, stops := range map[string]bool{
		"0000000b0000000b0000000000000000000000000000000000000000000000017fffffffffffffff":                         true, // a source topic is missing
		"0000000b0000000b0000000100000000000000000000000000000000000000000000000000000000000000007fffffffffffffff": false,
		"0000000b": false, // cut short
	} {
		data, err := hex.DecodeString(assignment)
		if err != nil || tellsToStop(data) != stops {
			t.Errorf("%s: want %v (%v)", assignment, stops, err)
		}
	}
}
