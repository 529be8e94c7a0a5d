package contract

import "time"

// State is what the contract says of a topic that is trusted as current state.
type State struct {
	Pos        Pos
	Tombstones Tombstones
}

// Tombstones is how long a reader can be away, and so how long a delete must stay readable.
type Tombstones struct {
	Downtime, Bootstrap, Recovery time.Duration
}

// Window is the least delete.retention.ms that is safe.
func (t Tombstones) Window() time.Duration { return t.Downtime + t.Bootstrap + t.Recovery }

var stateShape = object("Makes it a state topic.", fields{
	"tombstones": object("delete.retention.ms must cover the sum of these.", fields{
		"downtime":  duration("The longest planned downtime of a consumer."),
		"bootstrap": duration("The longest bootstrap."),
		"recovery":  duration("The time to recover from an incident."),
	}),
})

func buildState(n *node) (*State, error) {
	tombstones := n.get("tombstones")
	return &State{Pos: n.pos, Tombstones: Tombstones{
		Downtime:  tombstones.get("downtime").duration(0),
		Bootstrap: tombstones.get("bootstrap").duration(0),
		Recovery:  tombstones.get("recovery").duration(0),
	}}, nil
}
