package repair

import (
	"slices"

	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A job is a cure that is being written. Its copies and its aborted places follow the log.
type job struct {
	cure
	id keytable.ID
	// position is that of the copies from which the cure was decided.
	position int64
}

// jobOf joins what a plan has for one key: a cure, an aborted write to finish, or the one and then the other.
func jobOf(id keytable.ID, cures []cure) *job {
	j, last := &job{id: id, cure: cures[0]}, cures[len(cures)-1]
	for _, c := range j.copies {
		j.position += c.Offset + 1
	}
	j.copies, j.aborted = last.copies, last.aborted
	return j
}

// clone gives the job bytes of its own, which outlast a spill's visit.
func (j *job) clone() *job {
	return &job{id: j.id, position: j.position, cure: keytable.Clone(j.cure, cureFields)}
}

func (j *job) size() (bytes int) {
	for _, c := range j.copies {
		bytes += len(c.Key) + len(c.Value)
	}
	for _, w := range j.writes {
		bytes += len(w.key) + len(w.value)
	}
	return bytes
}

// see takes the key's next record in one partition.
func (j *job) see(c compare.Copy, committed bool) {
	at := placeOf(c)
	j.aborted = slices.DeleteFunc(j.aborted, at.is)
	switch i := indexOf(j.copies, at); {
	case !committed:
		j.aborted = append(j.aborted, at)
	case i < 0:
		j.copies = append(j.copies, c)
	default:
		j.copies[i] = c
	}
}
