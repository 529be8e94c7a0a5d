package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

// consumersGate judges whether all consumers have moved. No attestation outweighs a group that is seen on the old topic.
func (r *run) consumersGate(ctx context.Context) outcome.Gate {
	gate := func(state, evidence string) outcome.Gate {
		return outcome.Gate{Name: "consumers", State: state, Evidence: evidence}
	}
	vouched := recorded("consumers", attested, r.ledger.Attested["consumers"], "")
	if r.m.InPlace() {
		return recorded("consumers", attested, r.ledger.Attested["consumers"], "within one topic a broker cannot show it; record it with --attest consumers")
	}
	q, view := cluster.Query{Topics: []string{r.m.To}}, &contract.Contract{}
	for _, p := range r.m.Consumers {
		q.Groups, view.Groups = append(q.Groups, p.Field, p.To), append(view.Groups, &contract.Group{Name: p.To, Topics: q.Topics, Expect: contract.Running})
	}
	var unlisted []string
	for _, g := range r.c.Groups {
		if slices.Contains(g.Topics, r.m.From) && !slices.Contains(q.Groups, g.Name) {
			q.Groups, unlisted = append(q.Groups, g.Name), append(unlisted, g.Name)
		}
	}
	q.Groups = slices.Compact(slices.Sorted(slices.Values(q.Groups)))
	s := r.k.Read(ctx, q)
	if err := r.k.ReadAllGroups(ctx, s); err != nil {
		return gate(unknown, err.Error())
	}
	hidden := r.k.SeesAllGroups(ctx)
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		switch g := s.Groups[name]; {
		case len(g.Held(r.m.From)) > 0:
			return gate(unmet, fmt.Sprintf("group %s still holds partitions of %s", name, r.m.From))
		case slices.Contains(q.Groups, name) && (!g.Exists.Known || g.Rebalancing()):
			return gate(unknown, fmt.Sprintf("group %s: %s", name, cmp.Or(g.Exists.Why, "it is rebalancing")))
		case !g.Exists.Known && hidden == nil:
			hidden = fmt.Errorf("group %s may read %s: %s", name, r.m.From, g.Exists.Why)
		}
	}
	found := rules.Check(view, s, rules.Selection{}.Only(rules.GroupMissing, rules.GroupUnassigned), time.Now())
	switch {
	case len(found) == 0 && unlisted == nil && hidden == nil:
		return gate(observed, fmt.Sprintf("no live group reads %s, and %s every partition of %s", r.m.From, holders(len(view.Groups)), r.m.To))
	case vouched.State == attested:
		return vouched
	case len(found) == 0 && unlisted == nil:
		return gate(unknown, hidden.Error()+"; or vouch for it with `migrate status --attest consumers`")
	case len(found) > 0:
		return gate(unmet, found[0].Subject()+": "+found[0].Message)
	}
	return gate(unmet, fmt.Sprintf("the contract has group %s read %s, and the migration names no successor", unlisted[0], r.m.From))
}

func holders(n int) string {
	if n == 0 {
		return "the migration names no new group that must hold"
	}
	return "each new group holds"
}
