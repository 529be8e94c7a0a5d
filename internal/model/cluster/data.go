package cluster

import "time"

// Data is how much a topic holds. It is measured only where a change could do harm.
type Data struct {
	// Records counts offsets, so it is an upper bound on a compacted topic.
	Records Fact[int64]
	// Expired counts the offsets before the first record that is younger than
	// the retention asked about. Retention can remove no others.
	Expired Fact[int64]
	// Oldest is the time of the oldest first record; zero if there is none.
	Oldest time.Time
	// Bytes has the size of each partition's largest replica.
	Bytes Fact[[]int64]
}

// Limits are the retention.ms and retention.bytes that a topic is measured against. A negative one is no limit.
type Limits struct{ Millis, Bytes int64 }
