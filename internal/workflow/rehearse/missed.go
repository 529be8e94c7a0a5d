package rehearse

import (
	"context"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/base/child"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
)

// maxReruns bounds the search. An app that stops at the first absent topic shows one more in each run.
const maxReruns = 5

// unexplained returns the topics that the app asked for in vain, and then neither created nor used.
func (r *recorder) unexplained(rec *rules.Recording) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.missed)), func(name string) bool {
		return r.topics[name] != nil || r.deleted[name] || r.isStreamsTopic(name) || rec.Uses(name)
	})
}

// withMissed runs the app again with the topics that it asked for in vain, and returns that run if the app then uses them.
// librdkafka leaves an absent topic out of its subscription, and a global table's reader dies without its topic.
func (t appRun) withMissed(ctx context.Context, app child.Command, o Options) (appRun, error) {
	var given []string
	for range maxReruns {
		if len(t.missed) == 0 {
			return t, nil
		}
		o.Progress("running the app again with " + phrase.List(t.missed, 5) + ", which it asked for and did not find")
		given = append(given, t.missed...)
		again, err := rerun(ctx, app, o, slices.Concat(o.foreign(), given))
		if err != nil {
			return t, err
		}
		if !slices.ContainsFunc(t.missed, again.Uses) {
			if again.Cut != "" || again.IsEmpty() {
				t.doubtGroups()
			}
			return t, nil
		}
		// An earlier run has shown that the app does not create these.
		again.found = slices.DeleteFunc(again.found, func(name string) bool { return slices.Contains(given, name) })
		t = again
	}
	t.doubtGroups()
	return t, nil
}

// doubtGroups marks each subscription as not seen whole, if the app asked for a topic in vain.
func (t appRun) doubtGroups() {
	for _, g := range t.App.Groups {
		if g.Expect == contract.Running && len(t.missed) > 0 {
			t.Stalled[g.Name] = "the app asked for " + phrase.List(t.missed, 3) + " in vain, and no later run showed whether the group reads that"
		}
	}
}

// rerun runs the app without its streams, so that its output is shown once.
func rerun(ctx context.Context, app child.Command, o Options, seeds []string) (appRun, error) {
	o.Progress, o.isRerun = func(string) {}, true
	return runOnce(ctx, child.Command{Args: app.Args, Env: app.Env}, o, seeds)
}
