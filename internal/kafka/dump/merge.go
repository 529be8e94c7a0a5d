package dump

import (
	"cmp"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// evidence is all that the inputs showed, before it is merged.
type evidence struct {
	topics    map[string][]*topicView
	groups    map[string][]*groupView
	brokers   map[string][]brokerView
	snapshots []*cluster.Snapshot

	wholeListing, hasText, sawFailure bool
}

func newEvidence() *evidence {
	return &evidence{topics: map[string][]*topicView{}, groups: map[string][]*groupView{}, brokers: map[string][]brokerView{}}
}

func (e *evidence) addTopic(name string, v *topicView) { e.topics[name] = append(e.topics[name], v) }

func (e *evidence) addGroup(name string, v *groupView) { e.groups[name] = append(e.groups[name], v) }

func (e *evidence) addSnapshot(s *cluster.Snapshot) {
	e.snapshots = append(e.snapshots, s)
	e.wholeListing = e.wholeListing || s.Listing.Whole
	for name, t := range s.Topics {
		e.addTopic(name, &topicView{Topic: *t})
	}
	for name, g := range s.Groups {
		e.addGroup(name, snapshotView(g))
	}
}

func (e *evidence) merge() *cluster.Snapshot {
	s := cluster.New()
	for name, views := range e.topics {
		s.Topics[name] = mergeTopic(name, views)
	}
	for name, views := range e.groups {
		s.Groups[name] = mergeGroup(views)
	}
	brokers := []brokerView{mergeBrokers(e.brokers)}
	for _, saved := range e.snapshots {
		brokers = append(brokers, brokerView{saved.AutoCreate, saved.DefaultPartitions})
		s.AskedCommits = s.AskedCommits || saved.AskedCommits
		if s.Racks == nil {
			s.Racks = saved.Racks
		}
		s.NoCoordinator = reason(s.NoCoordinator, saved.NoCoordinator)
		if s.Taken.IsZero() || !saved.Taken.IsZero() && saved.Taken.Before(s.Taken) {
			s.Taken = saved.Taken
		}
	}
	b := agreeBrokers(brokers, whyNoBrokers)
	s.AutoCreate, s.DefaultPartitions = b.autoCreate, b.partitions
	s.ID = agree(e.snapshots, whyNoID, func(s *cluster.Snapshot) cluster.Fact[string] { return s.ID })
	if s.Listing = cluster.Partial(whyNoListing); e.wholeListing {
		s.Listing = cluster.Whole()
	}
	if len(s.Topics) == 0 && len(s.Groups) == 0 {
		s.Unreachable = e.whyNothing()
	}
	return s
}

func (e *evidence) whyNothing() string {
	var why string
	for _, s := range e.snapshots {
		why = reason(why, s.Unreachable)
	}
	switch {
	case why != "":
		return why
	case e.sawFailure && len(e.brokers) == 0:
		return whyOnlyFailed
	case e.hasText || len(e.snapshots) > 0:
		return whyNothing
	}
	return whyEmpty
}

// agree returns the value that all the views which know one have in common.
// The fallback is the reason when no view has a value or a reason.
func agree[V any, T comparable](views []V, fallback string, fact func(V) cluster.Fact[T]) cluster.Fact[T] {
	var known cluster.Fact[T]
	var why string
	for _, v := range views {
		switch f := fact(v); {
		case f.Why == whyDisagree, f.Known && known.Known && f.Value != known.Value:
			return cluster.Unknown[T](whyDisagree)
		case f.Known:
			known = f
		default:
			why = reason(why, f.Why)
		}
	}
	if known.Known {
		return known
	}
	return cluster.Unknown[T](cmp.Or(why, fallback))
}

// shown makes a fact of a value whose zero means that it was not shown.
func shown[T comparable](value T) cluster.Fact[T] {
	var zero T
	return cluster.Fact[T]{Known: value != zero, Value: value}
}

// widest returns a whole extent if some view has one.
func widest[V any](views []V, fallback string, extentOf func(V) cluster.Extent) cluster.Extent {
	var doubted cluster.Extent
	for _, v := range views {
		if e := extentOf(v); e.Certain() {
			return e
		} else if e.Whole {
			doubted = e
		}
	}
	if doubted.Whole {
		return doubted
	}
	whole := agree(views, fallback, func(v V) cluster.Fact[bool] { return cluster.Unknown[bool](extentOf(v).Why) })
	return cluster.Partial(whole.Why)
}

// reason picks one of two reasons, the same one in either order.
func reason(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return min(a, b)
}

// extent is whole if there is no reason against it.
func extent(why string) cluster.Extent { return cluster.Extent{Whole: why == "", Why: why} }
