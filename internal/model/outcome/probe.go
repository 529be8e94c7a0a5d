package outcome

// A Probe is what was written under a topic's reserved key, and what each reader made of it.
type Probe struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Measured is where the delays end: at the user's "consumer", or at the "broker".
	Measured string      `json:"measured"`
	Steps    []ProbeStep `json:"steps"`
	// Deletes counts those that arrived, and P95Seconds is over them.
	Deletes    int     `json:"deletes"`
	P95Seconds float64 `json:"tombstone_p95_seconds"`
	// Deleted is whether the probe left its key deleted.
	Deleted bool `json:"left_deleted"`
}

// A ProbeStep is one record that a probe wrote.
type ProbeStep struct {
	Name   string `json:"step"`
	Offset int64  `json:"offset"`
	// Readers says "ok" or "wrong" of each one that was observed: live, resumed, bootstrap and consumer.
	// The consumer is only "present" after a step that changes the value, which it does not show.
	Readers map[string]string `json:"readers"`
	// Seconds is how long the step took to arrive, where that can be seen.
	Seconds float64 `json:"seconds,omitempty"`
}
