package apply

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// readStreams finds the cluster's Kafka Streams apps that have internal topics, running or stopped.
func readStreams(ctx context.Context, k *kafka.Client, c *contract.Contract) plan.Streams {
	s := k.Read(ctx, cluster.Query{AllTopics: true})
	switch {
	case s.Unreachable != "":
		return plan.Streams{Gap: s.Unreachable}
	case !s.Listing.Whole:
		return plan.Streams{Gap: s.Listing.Why}
	case plan.InternalTopics(s) == nil:
		return plan.Streams{}
	}
	unlisted := k.ReadAllGroups(ctx, s)
	streams := plan.FindStreams(c, s)
	if unlisted != nil {
		streams.Gap = unlisted.Error()
	}
	addReads(ctx, k, streams.Apps)
	return streams
}

// withResets gives the findings on a Streams app's group its reset as their advice. A restart alone would kill it.
func withResets(findings []finding.Finding, steps []plan.Step) []finding.Finding {
	resets := map[string]string{}
	for _, step := range steps {
		for _, reset := range step.Resets {
			resets[reset.App] = reset.How
		}
	}
	for i, f := range findings {
		findings[i].Fix = cmp.Or(resets[f.Group], f.Fix)
	}
	return findings
}

// addReads adds what members do not show: the commits of a stopped app.
func addReads(ctx context.Context, k *kafka.Client, apps []plan.StreamsApp) {
	var ids []string
	for _, app := range apps {
		ids = append(ids, app.ID)
	}
	commits, failed := k.Commits(ctx, ids)
	for i := range apps {
		app := &apps[i]
		app.Reads = slices.AppendSeq(app.Reads, maps.Keys(commits[app.ID]))
		if err := failed[app.ID]; err != nil {
			app.Gap = "reading its offsets: " + kafka.Explain(err)
		}
	}
}
