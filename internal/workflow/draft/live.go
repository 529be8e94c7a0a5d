package draft

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

// FromLive drafts a cluster, and waits up to patience for groups that are rebalancing.
func FromLive(ctx context.Context, k *kafka.Client, filter contract.Filter, patience time.Duration) (*Draft, *cluster.Snapshot, error) {
	deadline := time.Now().Add(patience)
	for pause := retry.Between(250*time.Millisecond, 4*time.Second); ; {
		s, gaps := read(ctx, k, filter)
		d, err := fromSnapshot(s, filter, gaps)
		if !d.settling || !pause.WaitUntil(ctx, deadline) {
			return d, s, err
		}
	}
}

// read asks for no offsets and no unwanted topic's configs, which the credentials need not allow.
func read(ctx context.Context, k *kafka.Client, filter contract.Filter) (s *cluster.Snapshot, gaps []string) {
	listed := k.Read(ctx, cluster.Query{AllTopics: true})
	if listed.Unreachable != "" {
		return listed, nil
	}
	if !listed.Listing.Whole {
		gaps = append(gaps, listed.Listing.Why)
	}
	v := survey{seen: listed, filter: filter}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(listed.Topics)), func(name string) bool { return !v.wanted(name) })
	if s = k.Read(ctx, cluster.Query{Topics: names, Configs: names}); s.Unreachable != "" {
		return s, nil
	}
	maps.Copy(listed.Topics, s.Topics)
	if err := k.ReadAllGroups(ctx, listed); err != nil {
		gaps = append(gaps, err.Error())
	}
	return listed, gaps
}

// FromSaved drafts saved output, which has only what somebody chose to save.
func FromSaved(s *cluster.Snapshot, filter contract.Filter) (*Draft, error) {
	d, err := fromSnapshot(s, filter, nil)
	if s.Unreachable == "" && !s.Listing.Whole {
		d.Notes = append(d.Notes, "the saved output may not list every topic")
	}
	if s.Unreachable == "" && len(s.Groups) == 0 {
		d.Notes = append(d.Notes, "the saved output shows no group")
	}
	return d, err
}
