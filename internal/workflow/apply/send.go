package apply

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/kafka"
)

// send sends steps in batches, and returns the errors of those that failed.
func send(ctx context.Context, k *kafka.Client, steps []plan.Step, dry bool) map[plan.ID]error {
	changes, deleted := map[plan.Action][]kafka.Change{}, map[string]error{}
	for _, step := range steps {
		switch step.Action {
		case plan.Create, plan.Grow:
			changes[step.Action] = append(changes[step.Action], kafka.Change{Topic: step.Topic, Partitions: step.Partitions.To, Replicas: step.Replicas, Config: step.Config})
		case plan.Set, plan.Unset:
			changes[plan.Set] = withKey(changes[plan.Set], step)
		case plan.Delete:
			if !dry {
				deleted[step.Topic] = k.Delete(ctx, step.Topic, step.TopicID)
			}
		}
	}
	failed := map[plan.Action]map[string]error{plan.Delete: deleted, plan.Create: k.Create(ctx, changes[plan.Create], dry), plan.Set: k.Set(ctx, changes[plan.Set], dry)}
	// Growth cannot be undone, so it goes last, and not at all where the configs failed.
	failed[plan.Grow] = k.Grow(ctx, slices.DeleteFunc(changes[plan.Grow], func(ch kafka.Change) bool { return failed[plan.Set][ch.Topic] != nil }), dry)
	maps.Copy(failed[plan.Grow], failed[plan.Set])
	errs := map[plan.ID]error{}
	for _, step := range steps {
		if err := failed[step.Action.Request()][step.Topic]; err != nil {
			errs[step.ID()] = err
		}
	}
	return errs
}

// withKey adds a step to its topic's change. Steps are sorted by topic.
func withKey(changes []kafka.Change, step plan.Step) []kafka.Change {
	if len(changes) == 0 || changes[len(changes)-1].Topic != step.Topic {
		changes = append(changes, kafka.Change{Topic: step.Topic, Config: map[string]string{}})
	}
	if change := &changes[len(changes)-1]; step.Action == plan.Unset {
		change.Unset = append(change.Unset, step.Key)
	} else {
		change.Config[step.Key] = step.To
	}
	return changes
}

// overtaken reports whether an error only says that someone else got there
// first. Growth to the present count and to a lower one give the same code.
func overtaken(step plan.Step, err error) bool {
	if step.Action == plan.Delete {
		return errors.Is(err, kerr.UnknownTopicID) || errors.Is(err, kerr.UnknownTopicOrPartition)
	}
	return errors.Is(err, kerr.TopicAlreadyExists) || step.Action == plan.Grow && errors.Is(err, kerr.InvalidPartitions)
}

// validate has the broker try the steps without taking them, and returns its refusals.
func validate(ctx context.Context, k *kafka.Client, steps []plan.Step) map[plan.ID]error {
	errs, refusals := send(ctx, k, steps, true), map[plan.ID]error{}
	for i := range steps {
		switch step, err := &steps[i], errs[steps[i].ID()]; {
		case isReplicate(*step), step.Action == plan.Delete: // Kafka cannot try these
		case err == nil:
			step.Status = plan.Validated
		case kafka.Denied(err), kafka.Transient(err), overtaken(*step, err), errors.Is(err, kerr.UnsupportedVersion):
			// A pull request is often planned with credentials that can only read.
			step.AddNote("not validated: " + kafka.Explain(err))
		default:
			step.Status, refusals[step.ID()] = plan.Refused, err
		}
	}
	return refusals
}
