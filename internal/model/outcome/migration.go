package outcome

import "github.com/topicguard/topicguard/internal/base/phrase"

// A Migration is where a key migration stands, and what one step found and did.
type Migration struct {
	Name  string `json:"name"`
	From  string `json:"from"`
	To    string `json:"to"`
	Stage string `json:"stage"`
	// Counts is nil where the step did not read the keys.
	Counts *Counts `json:"counts,omitempty"`
	// Writes is what a plan would write, and what another step wrote.
	Writes *Writes `json:"writes,omitempty"`
	// MinCompactionLag is the min.compaction.lag.ms that publishing beside a producer needs.
	MinCompactionLag int64  `json:"min_compaction_lag_ms,omitempty"`
	Backup           string `json:"backup,omitempty"`
	Gates            []Gate `json:"gates,omitempty"`
	// GatesLeft counts the gates that are unmet or unknown. Only status has it.
	GatesLeft *int `json:"gates_left,omitempty"`
	Planned   bool `json:"-"`
}

// Counts are the two sides before anything was written.
type Counts struct {
	OldKeys       int64  `json:"old_keys"`
	OldTombstones int64  `json:"old_tombstones"`
	Unmapped      int64  `json:"unmapped"`
	Collisions    int64  `json:"collisions"`
	Expected      int64  `json:"expected_keys"` // the new keys that the old ones give
	NewKeys       int64  `json:"new_keys"`
	NewTombstones int64  `json:"new_tombstones"`
	OldChecksum   string `json:"old_checksum,omitempty"`
	NewChecksum   string `json:"new_checksum,omitempty"`
	Exempt        int64  `json:"exempt"`
	InFlight      int64  `json:"in_flight"`
}

// Writes counts records by kind.
type Writes struct {
	Values     int64 `json:"values"`
	Tombstones int64 `json:"tombstones"`
	// Reemitted counts the producers' records that were written again because they had been overtaken.
	Reemitted int64 `json:"reemitted"`
}

// Add adds more to the counts.
func (w *Writes) Add(more Writes) {
	w.Values += more.Values
	w.Tombstones += more.Tombstones
	w.Reemitted += more.Reemitted
}

// Total counts them all.
func (w Writes) Total() int64 { return w.Values + w.Tombstones + w.Reemitted }

func (w Writes) String() string {
	text := phrase.Count(w.Values, "value") + " and " + phrase.Count(w.Tombstones, "tombstone")
	if w.Reemitted > 0 {
		text += ", and " + phrase.Count(w.Reemitted, "overtaken record") + " again"
	}
	return text
}

// A Gate is one condition of a migration.
type Gate struct {
	Name string `json:"name"`
	// State is observed, attested, unmet or unknown.
	State    string `json:"state"`
	Evidence string `json:"evidence"`
}
