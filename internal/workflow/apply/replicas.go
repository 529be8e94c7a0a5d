package apply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/workflow/apply/move"
)

func isReplicate(step plan.Step) bool { return step.Action == plan.Replicate }

func (r *run) newMover() *move.Mover {
	return move.New(r.k, move.Options{Throttle: cmp.Or(r.o.Throttle, move.DefaultThrottle), Patience: max(r.k.Timeout, r.o.Wait), Progress: r.o.progress})
}

// mayResume keeps a run that could not have begun a move, as a service's own, away from one that may still be alive.
func (r *run) mayResume(last Result) bool {
	approved := !r.o.MovesNeedAllow && slices.ContainsFunc(r.c.Approvals, func(a contract.Approval) bool {
		return slices.Contains(a.Risks, string(plan.MoveReplicas)) && !a.Expired(time.Now())
	})
	ours := rules.WrongCluster(r.c, last.Snapshot.ID) == nil && (last.Snapshot.ID.Known || !r.c.Cluster.ID.IsStated())
	return ours && last.Snapshot.Topic(cluster.MoveTopic).Present() && (approved || r.o.Allow.Anywhere(plan.MoveReplicas))
}

// resume finishes the move of a run that was stopped. Its finding says why it could not.
func (r *run) resume(ctx context.Context) []finding.Finding {
	err := r.mover.Resume(ctx)
	if r.mover.Close(ctx); err == nil {
		return nil
	}
	f := finding.Finding{Topic: cluster.MoveTopic, Message: "an earlier apply did not finish its move"}
	return []finding.Finding{failed(r.c, rules.Must(rules.TopicReplicas).New(contract.Pos{}, f), err)}
}

// replicate takes the steps one after another. Each is tried once in a run, and may take hours.
func (r *run) replicate(ctx context.Context, steps []plan.Step) map[plan.ID]error {
	defer r.mover.Close(ctx)
	errs := map[plan.ID]error{}
	for _, step := range steps {
		errs[step.ID()] = r.mover.Replicate(ctx, step.Topic, step.Replicas)
	}
	return errs
}
