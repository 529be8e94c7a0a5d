package rules

import (
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A Load is the most that the declared topics can take of one broker's disk.
type Load struct {
	Where   string
	Bytes   float64
	ByTopic map[string]float64
}

func newLoad(where string) *Load { return &Load{Where: where, ByTopic: map[string]float64{}} }

func (l *Load) add(topic string, bytes float64) {
	l.Bytes += bytes
	l.ByTopic[topic] += bytes
}

func fullestOf(loads []*Load) *Load {
	fullest := &Load{}
	for _, l := range loads {
		if l.Bytes > fullest.Bytes {
			fullest = l
		}
	}
	return fullest
}

// Disk is the sums behind cluster/disk.
type Disk struct {
	Loads   []*Load
	Fullest *Load
	// LeftOut says which topics are not in the sums, and why.
	LeftOut []finding.Finding
}

// DiskUse returns the sums that `check` judges, or with no snapshot those of `lint`.
func DiskUse(c *contract.Contract, s *cluster.Snapshot) Disk {
	j := &judge{contract: c, snapshot: s, rule: clusterDisk, selected: Selection{}.Skip(TopicMissing)}
	var loads []*Load
	if s == nil {
		loads = []*Load{j.declaredLoad()}
	} else {
		loads = j.placedLoads()
	}
	return Disk{loads, fullestOf(loads), j.findings}
}
