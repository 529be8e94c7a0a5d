package plan

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

func TestWhichStepsAreHeld(t *testing.T) {
	const lost = "data-loss: "
	now := time.Now()
	data := cluster.Data{Records: cluster.Known[int64](9), Expired: cluster.Known[int64](2), Oldest: now.Add(-time.Hour), Bytes: cluster.Known([]int64{1000})}
	set := func(key, from, to string) Step { return Step{Action: Set, Key: key, From: from, To: to} }
	grow, toDelete := Step{Action: Grow}, set("cleanup.policy", "compact", "delete")
	for name, c := range map[string]struct {
		config string // the topic's values; the rest are not known
		state  bool
		steps  []Step
		want   string // of the first step: its risk, and the end of its reason
	}{
		"growth":                      {"cleanup.policy=delete", false, []Step{grow}, ""},
		"growth, compacted":           {"cleanup.policy=compact", false, []Step{grow}, "key-remap: "},
		"growth, policy not known":    {"", false, []Step{grow}, "key-remap: "},
		"growth of a state topic":     {"cleanup.policy=delete", true, []Step{grow}, "key-remap: "},
		"a key beside such a growth":  {"cleanup.policy=compact", false, []Step{set("segment.ms", "1", "2"), grow}, ""},
		"a harmless key":              {"cleanup.policy=compact", false, []Step{set("segment.ms", "1", "2")}, ""},
		"a pinned policy":             {"cleanup.policy=compact", false, []Step{{Action: Set, Key: "cleanup.policy", From: "compact", To: "compact", Pin: true}}, ""},
		"retention falls":             {"cleanup.policy=delete", false, []Step{set("retention.ms", "9", "5")}, lost + "(the oldest is 1h old)"},
		"from a value not known":      {"cleanup.policy=delete", false, []Step{set("retention.ms", "", "5")}, lost},
		"retention rises":             {"cleanup.policy=delete", false, []Step{set("retention.ms", "5", "9")}, ""},
		"retention does not bind":     {"cleanup.policy=compact", false, []Step{set("retention.ms", "9", "5"), set("retention.bytes", "9", "5")}, ""},
		"no limit is no fall":         {"", false, []Step{set("delete.retention.ms", "9", "-1")}, ""},
		"a policy alone":              {"", false, []Step{toDelete}, lost + "what the broker removes"},
		"a policy wakes the age":      {"retention.ms=5", false, []Step{toDelete}, lost + "(the oldest is 1h old)"},
		"a policy wakes the size":     {"retention.bytes=5", false, []Step{toDelete}, lost + "down to 5"},
		"a size that fits":            {"", false, []Step{set("retention.bytes", "-1", "1000")}, ""},
		"the same, tiered":            {"remote.storage.enable=true", false, []Step{set("retention.bytes", "-1", "1000")}, lost + "remote segments)"},
		"tiering on":                  {"", false, []Step{set("remote.storage.enable", "false", "true")}, ""},
		"the compaction lag falls":    {"cleanup.policy=compact", false, []Step{set("min.compaction.lag.ms", "9", "0")}, lost + "kept so far"},
		"that lag rises":              {"cleanup.policy=compact", false, []Step{set("min.compaction.lag.ms", "0", "9")}, ""},
		"that lag does not bind":      {"cleanup.policy=delete", false, []Step{set("min.compaction.lag.ms", "9", "0")}, ""},
		"the cleaner runs sooner":     {"cleanup.policy=compact", false, []Step{set("min.cleanable.dirty.ratio", "0.5", "0.1")}, ""},
		"unclean election on":         {"", false, []Step{set("unclean.leader.election.enable", "false", "true")}, lost + "are lost"},
		"unclean election off":        {"", false, []Step{set("unclean.leader.election.enable", "true", "false")}, ""},
		"one replica is enough":       {"", false, []Step{set("min.insync.replicas", "2", "1")}, lost + "lost with it"},
		"two replicas are enough":     {"", false, []Step{set("min.insync.replicas", "3", "2")}, ""},
		"producers' timestamps":       {"retention.ms=5", false, []Step{set("message.timestamp.type", "LogAppendTime", "CreateTime")}, lost + "removed at once"},
		"the same, with no age limit": {"retention.ms=-1", false, []Step{set("message.timestamp.type", "LogAppendTime", "CreateTime")}, ""},
		"the broker's timestamps":     {"retention.ms=5", false, []Step{set("message.timestamp.type", "CreateTime", "LogAppendTime")}, ""},
		"fewer flushes":               {"", false, []Step{set("flush.messages", "1", "1000")}, lost + "not flushed"},
		"more flushes":                {"", false, []Step{set("flush.messages", "1000", "1")}, ""},
		"local retention falls":       {"remote.storage.enable=true", false, []Step{set("local.retention.ms", "9", "5")}, ""},
		"tiering off":                 {"", false, []Step{set("remote.storage.enable", "true", "false")}, lost + "remote segments"},
	} {
		declared, seen := &contract.Topic{Name: "t"}, &cluster.Topic{Config: map[string]cluster.Setting{}}
		if c.state {
			declared.State = contract.DefaultState()
		}
		if key, value, ok := strings.Cut(c.config, "="); ok {
			seen.Config[key] = cluster.Setting{Value: value}
		}
		for i := range c.steps {
			c.steps[i].Topic = "t"
		}
		all, s := &contract.Contract{Topics: []*contract.Topic{declared}}, &cluster.Snapshot{Topics: map[string]*cluster.Topic{"t": seen}}
		Hold(all, s, c.steps, Evidence{Data: map[string]cluster.Data{"t": data}}, Terms{}, now)
		risk, reason, held := strings.Cut(c.want, ": ")
		if got := c.steps[0]; got.Held != held || string(got.Risk) != risk || !strings.HasSuffix(got.Reason, reason) {
			t.Errorf("%s: %+v", name, got)
		}
		if _, measured := ToMeasure(all, s, c.steps)["t"]; held && !measured || measured && name == "a harmless key" {
			t.Errorf("%s: measured is %v", name, measured)
		}
	}
}

func TestALowerRetentionIsHeldWhereTheSizeLimitMayUncoverOldRecords(t *testing.T) {
	for size, held := range map[int64]bool{100: false, 101: true} {
		s := &cluster.Snapshot{Topics: map[string]*cluster.Topic{"t": {Config: map[string]cluster.Setting{"retention.bytes": {Value: "100"}}}}}
		data := cluster.Data{Records: cluster.Known[int64](9), Expired: cluster.Known[int64](0), Bytes: cluster.Known([]int64{size})}
		steps := []Step{{Action: Set, Topic: "t", Key: "retention.ms", From: "-1", To: "5"}}
		Hold(&contract.Contract{Topics: []*contract.Topic{{Name: "t"}}}, s, steps, Evidence{Data: map[string]cluster.Data{"t": data}}, Terms{}, time.Now())
		if steps[0].Held != held {
			t.Errorf("with %d bytes: %+v", size, steps[0])
		}
	}
}

func TestAHigherMinimumWaitsForReplicasWhateverIsAllowed(t *testing.T) {
	for want, p := range map[Wait]cluster.Partition{
		"":               {Replicas: []int32{1, 2, 3}, InSync: []int32{1, 2}},
		WaitsForSync:     {Replicas: []int32{1, 2, 3}, InSync: []int32{1}},
		WaitsForReplicas: {Replicas: []int32{1}, InSync: []int32{1}},
	} {
		healthy := cluster.Partition{Replicas: []int32{1, 2, 3}, InSync: []int32{1, 2, 3}}
		s := &cluster.Snapshot{Topics: map[string]*cluster.Topic{"t": {ReplicaCount: cluster.Known(3), Partitions: []cluster.Partition{healthy, p}}}}
		steps := []Step{{Action: Set, Topic: "t", Key: "min.insync.replicas", From: "1", To: "2"}}
		Hold(&contract.Contract{Topics: []*contract.Topic{{Name: "t"}}}, s, steps, Evidence{}, Terms{Allow: Allow(DataLoss, KeyRemap, StreamsReset)}, time.Now())
		if steps[0].Waits != want || steps[0].Held != (want != "") {
			t.Errorf("want %q, got %+v", want, steps[0])
		}
	}
}

func TestReadersAreLiveClassicGroups(t *testing.T) {
	s := cluster.New()
	for name, change := range map[string]func(*cluster.Group){
		"classic":     func(*cluster.Group) {},
		"rebalancing": func(g *cluster.Group) { g.State, g.Members = "PreparingRebalance", nil },
		"not known":   func(g *cluster.Group) { g.Exists.Known = false },
		"idle":        func(g *cluster.Group) { g.MemberCount.Value = 0 },
		"connect":     func(g *cluster.Group) { g.Kind = "connect" },
		"KIP-848":     func(g *cluster.Group) { g.Kind = cluster.Consumer },
	} {
		s.Groups[name] = &cluster.Group{Exists: cluster.Known(true), Kind: cluster.Classic, MemberCount: cluster.Known(1), Members: []cluster.Member{{Subscribed: []string{"t"}}}}
		change(s.Groups[name])
	}
	c := &contract.Contract{Groups: []*contract.Group{{Name: "rebalancing", Topics: []string{"t"}}}}
	if got := Readers(c, s); !maps.EqualFunc(got, map[string][]string{"t": {"classic", "rebalancing"}}, slices.Equal) {
		t.Error(got)
	}
}
