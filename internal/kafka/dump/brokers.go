package dump

import (
	"maps"
	"slices"
	"strconv"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A brokerView is how one broker creates topics unasked.
type brokerView struct {
	autoCreate cluster.Fact[bool]
	partitions cluster.Fact[int]
}

// A brokerBlock is what kafka-configs --all prints for one broker.
type brokerBlock struct {
	s  *scanner
	id string
	brokerView
}

func (b *brokerBlock) take(l line) bool {
	e, ok := parseEntry(l.text)
	switch {
	case !ok:
	case e.key == "auto.create.topics.enable" && (e.value == "true" || e.value == "false"):
		// A second line is another broker's, whose header was left out.
		b.autoCreate = cluster.Known(b.autoCreate.Value || e.value == "true")
	case e.key == "num.partitions" && b.s.gap == "":
		if n, ok := parseCount(e.value); ok {
			b.partitions = cluster.Known(n)
		}
	}
	return ok
}

func (b *brokerBlock) close(ending) {
	b.s.brokers[b.id] = append(b.s.brokers[b.id], b.brokerView)
}

// mergeBrokers gives the cluster's settings. Brokers may differ, and one that
// creates topics is enough.
func mergeBrokers(views map[string][]brokerView) brokerView {
	var all, creating []brokerView
	for _, id := range slices.Sorted(maps.Keys(views)) {
		b := agreeBrokers(views[id], whyCut)
		all = append(all, b)
		if b.autoCreate.Value {
			creating = append(creating, b)
		}
	}
	if len(creating) > 0 {
		return agreeBrokers(creating, whyCut)
	}
	merged := agreeBrokers(all, whyNoBrokers)
	for _, b := range all {
		if !b.autoCreate.Known {
			merged.autoCreate = b.autoCreate
		}
	}
	return merged
}

func agreeBrokers(views []brokerView, why string) brokerView {
	return brokerView{
		autoCreate: agree(views, why, func(b brokerView) cluster.Fact[bool] { return b.autoCreate }),
		partitions: agree(views, why, func(b brokerView) cluster.Fact[int] { return b.partitions }),
	}
}

// parseCount reads a number of partitions or replicas.
func parseCount(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && n >= 1 && n <= cluster.MaxPartitions
}
