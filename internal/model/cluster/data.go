package cluster

import (
	"cmp"
	"time"
)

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

// Defaults are what a topic gets from the brokers where it states nothing. A value on which they disagree is left out.
type Defaults struct {
	Partitions, Replicas Fact[int]
	Config               map[string]string
	// Why is the reason that nothing could be read.
	Why string
}

// Value returns what a topic inherits for a key.
func (d Defaults) Value(key string) Fact[string] {
	if value, ok := d.Config[key]; ok {
		return Known(value)
	}
	return Unknown[string](cmp.Or(d.Why, "the brokers do not show one default for it"))
}

// A Use is whether anybody still needs a topic. It is measured only before a deletion.
type Use struct {
	// Holders are the live groups that read it, and Committers the others that have offsets on it.
	Holders, Committers []string
	// Written says whether it took a record in the last day.
	Written Fact[bool]
	Records int64
	// Emptied says that some partition has had records and has none left, so that it cannot show when they came.
	Emptied bool
	// Groups is whole if every group was seen.
	Groups Extent
}

// A Layout is what the brokers store, and what is being moved between them.
type Layout struct {
	// Seen is whole if all the rest was read.
	Seen Extent
	// Moving has the partitions that are being reassigned, by topic.
	Moving map[string][]int32
	// Sizes has the bytes of each replica.
	Sizes map[Replica]int64
	// Free has the usable bytes of each broker that says so. One that takes no new replica has -1.
	Free map[int32]int64
}

// A Replica is one partition on one broker.
type Replica struct {
	Topic             string
	Partition, Broker int32
}
