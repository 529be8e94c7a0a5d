package apply

import (
	"context"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

func isGrowth(step plan.Step) bool { return step.Action == plan.Grow }

// nameReaders notes on each growth the classic groups that it leaves blind.
// Every group is read, since an undeclared one is just as blind.
func nameReaders(ctx context.Context, k *kafka.Client, c *contract.Contract, steps []plan.Step) {
	if slices.ContainsFunc(steps, isGrowth) {
		s := cluster.New()
		err := k.ReadAllGroups(ctx, s)
		noteReaders(steps, plan.Readers(c, s), err)
	}
}

func noteReaders(steps []plan.Step, readers map[string][]string, unlisted error) {
	for i := range steps {
		step := &steps[i]
		if !isGrowth(*step) {
			continue
		}
		step.Groups = readers[step.Topic]
		// A Streams app that needs a reset does not catch up by itself.
		late := slices.DeleteFunc(slices.Clone(step.Groups), func(group string) bool {
			return slices.ContainsFunc(step.Resets, func(reset plan.Reset) bool { return reset.App == group })
		})
		if len(late) > 0 {
			step.AddNote("records in the new partitions will wait for " + phrase.List(late, 5) + ": " + rules.ClassicDelay +
				"; a consumer with auto.offset.reset=latest then skips them")
		}
		if unlisted != nil {
			step.AddNote("its consumer groups may not all be known (" + unlisted.Error() + ")")
		}
	}
}
