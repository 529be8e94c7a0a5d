//go:build unix

package test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/kafka/partitioner"
)

const patiently = " --wait 1m --interval 200ms"

func TestAShareGroupIsJudged(t *testing.T) {
	sideBySide(t)
	scenario := func(w *world) {
		w.create("@t", 2)
		w.create("@other", 1)
		w.contract(`groups: {"@g": {topics: ["@t"], max_lag: 2, auto_offset_reset: latest}}`)
		member := w.client(kgo.ShareGroup(w.name("@g")), kgo.ConsumeTopics(w.name("@t")), kgo.FetchMaxWait(100*time.Millisecond))
		w.run("check" + patiently).exits(0)
		// Each poll acknowledges the records of the one before.
		polled := 0
		w.eventually("the member has acknowledged a record", func() bool {
			w.fill("@t", 1, 0)
			ctx, cancel := context.WithTimeout(w.Context(), time.Second)
			defer cancel()
			polled += min(1, member.PollFetches(ctx).NumRecords())
			return polled > 1
		})
		w.fill("@t", 20, 0)
		w.eventually("the lag shows", func() bool { return w.run("check").exit == 1 })
		w.run("check").finds("error group/lag @g")
		w.eventually("the member has caught up", func() bool {
			ctx, cancel := context.WithTimeout(w.Context(), 300*time.Millisecond)
			defer cancel()
			member.PollFetches(ctx)
			return w.run("check").exit == 0
		})

		w.contract(`groups: {"@g": {topics: ["@t", "@other"]}}`)
		w.run("check").exits(1).advises("error group/unassigned @g @other [0]", "not-subscribed")
		member.Close()
		w.contract(`groups: {"@g": {topics: ["@t"]}}`)
		w.eventually("the member has left", func() bool { return w.run("check").exit == 1 })
		w.run("check").advises("error group/unassigned @g @t [0 1]", "no-members")
	}
	t.Run("kfake", func(t *testing.T) { scenario(fakeWorld(t)) })
	eachReal(t, "4.", scenario)
}

// underEachProtocol plays with a running Streams app that has counted a record.
func underEachProtocol(play func(w *world, app streamsRun, classic bool)) advice {
	return advice{Run: onReal, Follow: func(w *world) {
		protocols := []string{"classic"}
		if w.real.Version >= "4.2" {
			protocols = append(protocols, "streams")
		}
		for _, protocol := range protocols {
			w.prefix += protocol + "-"
			w.create("@orders", 2)
			w.contract(streamsGroup)
			app := w.startStreams(append(w.streamsApp(), "group.protocol="+protocol)).prints("state RUNNING")
			w.putOrders("a")
			app.prints("count a 1")
			w.run("check" + patiently).exits(0)
			play(w, app, protocol == "classic")
			app.stop()
		}
	}}
}

const (
	streamsGroup = `groups: {"@app": {topics: ["@orders"]}}` + "\n"
	changelog    = "@app-counts-changelog"
)

func aChangelogStopsCompacting(w *world, app streamsRun, classic bool) {
	const brief = "error group/internal-topic @app " + changelog + " cleanup.policy"
	for _, wrong := range []string{"compact,delete", "delete"} {
		w.alter(changelog, "cleanup.policy="+wrong)
		w.run("check --group @app").exits(1).finds(brief)
	}
	w.write("saved.json", w.run("snapshot").exits(0).stdout)
	f := w.run("check --from "+w.path("saved.json")).exits(1).advises(brief, "cleanup-policy", "Declare the topic", "--allow data-loss")
	w.contract(streamsGroup + `topics: {"` + changelog + `": {config: {cleanup.policy: "` + f.Want + `"}}}`)
	w.run("apply --yes --allow data-loss").exits(0)
	w.run("check").exits(0)
	w.putOrders("a")
	app.prints("count a 2")

	w.contract(`topics: {"` + changelog + `": {absent: true}, "@orders": {absent: true}}`)
	if r := w.run("plan --allow delete-topic").exits(1); r.Steps[0].Lacks != w.name("it is read by the live group @app") || r.Steps[1].Lacks != r.Steps[0].Lacks {
		w.Fatal(r)
	}

	w.contract(streamsGroup)
	if !classic {
		w.grow(changelog, 3)
		w.eventually("the group is not ready", func() bool { return w.run("check --only group/unassigned").exit == 1 })
		w.run("check").advises("error group/unassigned @app @orders [0 1]", "not-ready", "Read the app's log")
	}
	app.stop()
	if classic {
		w.eventually("the members are gone", func() bool { return w.run("check").exit == 1 })
		w.run("check").advises("error group/unassigned @app @orders [0 1]", "no-members")
	}
}

func joinedState(w *world, partitioners map[string]string) {
	for topic, name := range partitioners {
		w.create(topic, 4, "cleanup.policy=compact")
		var specs []string
		for i := range 50 {
			key := fmt.Sprint("k", i)
			specs = append(specs, fmt.Sprintf(`p%d:%s={"v":1}`, partitioner.Named(name).Place([]byte(key), 4), key))
		}
		w.putAt(topic, time.Now(), specs...)
	}
}

const joins = `groups: {"@g": {expect: optional, joins: [["@a", "@b"]]}}` + "\n"

var _ = addAdvice(adviceTable{
	"group/internal-topic cleanup-policy": underEachProtocol(aChangelogStopsCompacting),
	"group/internal-topic retention":      {Untested: "the test app has no windowed store; the rule's own test has the finding, and declaring a config is config/drift's advice"},
	"group/internal-topic partitions":     {Untested: "Kafka 4.4 shows no topology for such a group; the reset is followed in the test of growth under a Streams app"},
	"group/internal-topic missing":        {Untested: "a broker that may create the topic does so before a check can see it missing"},
	"group/unassigned not-ready":          {Untested: "its Fix is to read a log; the finding is seen in the test of group/internal-topic"},
	"group/join partitions": {Follow: func(w *world) {
		w.create("@a", 2)
		w.create("@b", 3)
		w.contract(joins + `topics: {"@a": {partitions: 2}, "@b": {partitions: 3}}`)
		w.run("lint").exits(1).finds("error group/join @g @a")
		w.contract(joins)
		w.run("check").exits(1).says("@a has 2, @b has 3").advises("error group/join @g @a", "partitions", "declare one count for all")
		w.contract(joins + `topics: {"@a": {partitions: 3}, "@b": {partitions: 3}}`)
		w.run("apply --yes").exits(0)
		w.run("check").exits(0)

		w.fill("@b", 1, 0)
		w.contract(joins + `topics: {"@a": {partitions: 6}}`)
		w.run("apply --yes --topic @a").exits(1).takes("held grow @a")
		w.contract(joins + `topics: {"@a": {partitions: 6}, "@b": {partitions: 6}}`)
		w.run("apply --yes").exits(1).takes("held grow @a", "held grow @b")
	}},
	"group/join partitioners": {Follow: func(w *world) {
		joinedState(w, map[string]string{"@a": "murmur2", "@b": "crc32"})
		w.contract(joins + `topics: {"@a": {state: {}}, "@b": {state: {}}}`)
		w.run("drill").exits(1).says("@a has murmur2, @b has crc32").advises("error group/join @g @a", "partitioners", "to a new topic")
		joinedState(w, map[string]string{"@new": "murmur2"})
		w.contract(strings.ReplaceAll(joins+`topics: {"@a": {state: {}}, "@b": {state: {}}}`, "@b", "@new"))
		w.run("drill").exits(0)
	}},
})
