package rules

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

type scene struct {
	only, contract string
	change         func(world)
	want           string
}

func play(t *testing.T, scenes []scene) {
	t.Helper()
	for _, c := range scenes {
		s := healthy()
		c.change(world{s, s.Topics["t"], s.Groups["g"]})
		sel, err := Select(strings.Split(c.only, ","), nil)
		if got := briefs(Check(parse(t, c.contract), s, sel, today)); err != nil || got != c.want {
			t.Errorf("--only %s on\n%s\n got %s %v\nwant %s", c.only, c.contract, got, err, c.want)
		}
	}
}

func TestOneFactThatIsNotKnownIsNoPass(t *testing.T) {
	const weekly = "topics: {t: {config: {retention.ms: 7d}}}"
	noValues := func(w world) { w.t.Config, w.t.Effective = nil, cluster.Extent{} }
	noCounts := func(w world) { w.t.Partitions, w.t.PartitionCount.Known, w.t.ReplicaCount.Known = nil, false, false }
	play(t, []scene{
		{"config/inherited", weekly, noValues, "unknown config/inherited retention.ms"},
		{"config/inherited", weekly, func(w world) {
			w.t.Config["retention.ms"], w.t.Overrides = cluster.Setting{Value: "604800000"}, cluster.Extent{}
		}, "unknown config/inherited retention.ms"},
		{"state/policy", state, noValues, "unknown state/policy cleanup.policy"},
		{"cluster/disk", sized, noValues, "unknown cluster/disk"},
		{"cluster/disk", sized, func(w world) { set("retention.bytes=1", "segment.bytes=1048576")(w); noCounts(w) }, "unknown cluster/disk"},
		{"topic/partitions", "topics: {t: {partitions: 2}}", noCounts, "unknown topic/partitions"},
		{"topic/replicas", "topics: {t: {replicas: 2}}", noCounts, "unknown topic/replicas"},
		{"topic/min-isr", bare, noValues, "unknown topic/min-isr"},
		{"topic/min-isr", bare, func(w world) { set("min.insync.replicas=2")(w); noCounts(w) }, "unknown topic/min-isr"},
		{"group/unassigned", "groups: {g: {}}", func(w world) { w.g.Members, w.g.MemberCount.Known = nil, false }, "unknown group/unassigned"},
		{"group/unassigned", reader, func(w world) { *w.t = cluster.Topic{Exists: cluster.Known(false)} }, "error group/unassigned"},
		// A rule that needs no cluster does not make up for one that gave no answer.
		{"topic/name", "topics: {'a b': {}}", func(w world) { *w.Snapshot = cluster.Snapshot{Unreachable: "down"} }, "error topic/name; unknown cluster/id"},
	})
}

func TestAWaiverCoversNoMoreThanItNames(t *testing.T) {
	const drift, unused = "error config/drift retention.ms", "info waiver/unused"
	same := func(world) {}
	waiver := func(fields string) string {
		return hourly + "\nwaivers: [{rule: config/drift, reason: r, " + fields + "}]"
	}
	play(t, []scene{
		{"config/drift", waiver("key: segment.ms"), same, drift},
		{"config/drift", waiver("owner: others"), same, drift},
		{"config/drift", waiver("want: 2h"), same, drift},
		{"config/drift", waiver("want: 1h"), same, "waived config/drift retention.ms"},
		{"config/drift", waiver("got: never"), set("retention.ms=never"), "waived config/drift retention.ms"},
		{"cluster/id", "cluster: {id: c1}\n" + bare + "\nwaivers: [{rule: '*', reason: r}]", func(w world) { w.ID.Known = false }, "unknown cluster/id"},

		// It is unused only if its rule was judged.
		{"config/drift,waiver", waiver("key: segment.ms"), set("retention.ms=3600000"), unused},
		{"topic/missing,waiver", waiver("key: segment.ms"), same, ""},
		{"config/drift,waiver", waiver("key: segment.ms"), func(w world) { w.t.Config, w.t.Effective = nil, cluster.Extent{} }, "unknown config/drift retention.ms"},
		{"drill,waiver", bare + "\nwaivers: [{rule: drill/stale, reason: r}]", same, ""},
	})
	if got := briefs(Lint(parse(t, waiver("key: segment.ms")), Selection{}, today)); got != "" {
		t.Errorf("lint gives %s", got)
	}
	c := parse(t, bare+"\nwaivers: [{rule: '*', reason: r}]")
	if _, waived := IndexWaivers(c).For(WrongCluster(parse(t, "cluster: {id: a}\n"+bare), cluster.Known("b"))[0], today); waived {
		t.Error("the wrong cluster is waived")
	}
}

func TestARehearsedGroupThatShouldOnlyCommit(t *testing.T) {
	c := parse(t, "groups: {g: {topics: [a, b], expect: offsets}}")
	for want, got := range map[string]*contract.Group{
		"error rehearse/differs":   {Name: "g", Topics: []string{"a", "b"}, Expect: contract.Running},
		"unknown rehearse/differs": {Name: "g", Topics: []string{"a"}, Expect: contract.Offsets},
	} {
		rec := &Recording{App: contract.Contract{Groups: []*contract.Group{got}}}
		if found, err := Rehearse(c, contract.Filter{}, rec, Selection{}.Only(RehearseDiffers), today); err != nil || briefs(found) != want {
			t.Errorf("%+v: %s, %v", got, briefs(found), err)
		}
	}
}
