package monitor

import (
	"time"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A standstill is a committed offset that has not moved since a time at which the log had reached end.
type standstill struct {
	committed, end int64
	since          time.Time // zero if nothing waits
	confirmed      bool      // a record does wait below end
	interrupted    bool      // nobody held the partition for part of the time
	err            error     // why the last look for a record failed
}

// A reading is one check's view of a group in one partition.
type reading struct {
	cluster.Position
	at    time.Time
	held  bool
	grace time.Duration
	// eager looks for a record at once, and not only when the grace is over.
	eager bool
	// hasRecord tells a record from markers and aborted records, which count in lag too.
	hasRecord func(from, end int64) (bool, error)
}

// follow returns the standstill after one more reading. It counts the records from an offset on.
func (s standstill) follow(r reading, from int64) standstill {
	end := r.End.Value
	if from >= end {
		return standstill{}
	}
	if s.since.IsZero() || s.committed != r.Committed {
		s = standstill{committed: r.Committed, end: end, since: r.at}
	}
	// The clock runs on while nobody holds the partition, or a consumer that keeps crashing on one record would pass.
	s.interrupted = s.interrupted || !r.held
	for r.held && !s.confirmed && (r.eager || s.overdue(r.at, r.grace)) {
		s.confirmed, s.err = r.hasRecord(from, s.end)
		if s.confirmed || s.err != nil {
			break
		}
		grew := s.end < end
		s.end, s.since = end, r.at
		if !grew {
			break
		}
	}
	return s
}

// overdue gives a restart a grace of its own.
func (s standstill) overdue(now time.Time, grace time.Duration) bool {
	if s.interrupted {
		grace *= 2
	}
	return !s.since.IsZero() && now.Sub(s.since) > grace
}

func (s standstill) stalled(r reading) bool { return s.confirmed && s.overdue(r.at, r.grace) }

// A progress is what is remembered of a group in one partition.
type progress struct {
	// firstEnd is where the log ended when it was first seen. Records from there on are new.
	firstEnd int64
	fresh    standstill // before new records
	old      standstill // before any records

	stable      int64 // the last stable offset, while it holds the group back
	stableSince time.Time
}

func (p progress) follow(r reading, startsAtEnd bool) progress {
	p.fresh = p.fresh.follow(r, max(r.Next(), p.firstEnd))
	r.eager = false
	if r.Next() < p.firstEnd && (r.Committed != cluster.NoCommit || !startsAtEnd) {
		p.old = p.old.follow(r, r.Next())
	} else {
		p.old = standstill{}
	}
	blocked := r.Stable.Known && r.Next() <= r.Stable.Value && r.Stable.Value < r.End.Value
	switch {
	case !blocked:
		p.stableSince = time.Time{}
	case p.stableSince.IsZero() || p.stable != r.Stable.Value:
		p.stable, p.stableSince = r.Stable.Value, r.at
	}
	return p
}

func (p progress) blocked(r reading) bool {
	return !p.stableSince.IsZero() && r.at.Sub(p.stableSince) > r.grace
}
