package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

const fileVersion = 1

type file struct {
	Version int `json:"topicguard_snapshot"`
	*Snapshot
}

// Write saves a snapshot as JSON.
func (s *Snapshot) Write(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", " ")
	return enc.Encode(file{fileVersion, s})
}

// Parse opens what Write saved.
func Parse(data []byte) (*Snapshot, error) {
	f := file{Snapshot: New()}
	err := json.Unmarshal(data, &f)
	switch {
	case f.Version > fileVersion:
		return nil, phrase.TooNew("the snapshot", f.Version, fileVersion)
	case err != nil:
		return nil, fmt.Errorf("not a whole snapshot: %w", err)
	case f.Version < 1:
		return nil, errors.New("this JSON is not from `topicguard snapshot`")
	}
	return f.Snapshot, f.validate()
}

// MaxPartitions bounds the partition count that a file may claim for a topic.
const MaxPartitions = 1_000_000

func (s *Snapshot) validate() error {
	for name, t := range s.Topics {
		if t == nil || t.damaged() {
			return fmt.Errorf("the snapshot's entry for topic %q is damaged", name)
		}
	}
	for name, g := range s.Groups {
		if g == nil {
			return fmt.Errorf("the snapshot's entry for group %q is damaged", name)
		}
	}
	return nil
}

// damaged finds a count that cannot be, and a partition that would stand in for another which is not shown.
func (t *Topic) damaged() bool {
	seen := map[int32]bool{}
	for _, p := range t.Partitions {
		if p.ID < 0 || seen[p.ID] {
			return true
		}
		seen[p.ID] = true
	}
	return t.PartitionCount.Known && (t.PartitionCount.Value < 1 || t.PartitionCount.Value > MaxPartitions)
}
