package outcome

import "time"

// A Repair is what `repair` planned and did, in keys.
type Repair struct {
	Topic string `json:"topic"`
	// Plan has what is to be done, by cause. Written says that the run went on to do it.
	Plan    []RepairStep `json:"plan"`
	Written bool         `json:"written"`

	// Tombstoned counts the keys of which a copy got a tombstone, and Republished those that got a value or were handed to a publisher.
	Tombstoned  int64 `json:"tombstoned"`
	Republished int64 `json:"republished"`
	// Overtaken counts the keys that changed on either side during the repair, and so were left to their writer.
	Overtaken int64 `json:"overtaken"`
	// Left counts the wrong keys for which the plan has no cure.
	Left int64 `json:"left"`
	// Reemitted counts the keys whose last records were written again after an aborted write.
	Reemitted int64 `json:"reemitted"`
	// Backup is the file of replaced records, or "".
	Backup string `json:"backup"`
	// CompleteFrom is the earliest time at which the cleaner can remove the tombstones that were written beside live keys.
	CompleteFrom time.Time `json:"complete_from,omitzero"`
}

// A RepairStep is the keys with one cause for which the same is done.
type RepairStep struct {
	Rule   string `json:"rule,omitempty"`
	Cause  string `json:"cause"`
	Keys   int64  `json:"keys"`
	Action string `json:"action"`
	// Why is the reason for an Action of "leave".
	Why string `json:"why,omitempty"`
}
