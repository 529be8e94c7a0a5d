package test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/test/testenv"
)

// cutOff leaves brokers with the metadata from before a change, and the others without those brokers.
func (g *rig) cutOff(change func(), ids ...int32) {
	before, err := askOf[*kmsg.MetadataResponse](g, 0, kmsg.NewPtrMetadataRequest())
	g.must(err)
	change()
	after, err := askOf[*kmsg.MetadataResponse](g, 0, kmsg.NewPtrMetadataRequest())
	g.must(err)
	after.Brokers = slices.DeleteFunc(after.Brokers, func(b kmsg.MetadataResponseBroker) bool { return slices.Contains(ids, b.NodeID) })
	answer(g.world, kmsg.Metadata, func(_ *kmsg.MetadataRequest, broker int32) kmsg.Response {
		return new(*pick(slices.Contains(ids, broker), before, after))
	})
	g.standAt(func(broker int32) int64 { return pick[int64](slices.Contains(ids, broker), 10, 20) })
}

// standAt has each broker say how much of the metadata log it has, as under KRaft.
func (g *rig) standAt(offset func(broker int32) int64, more ...kmsg.ApiVersionsResponseApiKey) {
	versions, err := askOf[*kmsg.ApiVersionsResponse](g, 0, &kmsg.ApiVersionsRequest{ClientSoftwareName: "test", ClientSoftwareVersion: "1", NodeID: -1})
	g.must(err)
	versions.ApiKeys = append(versions.ApiKeys, more...)
	versions.FinalizedFeatures = []kmsg.ApiVersionsResponseFinalizedFeature{{Name: "metadata.version"}}
	answer(g.world, kmsg.ApiVersions, func(_ *kmsg.ApiVersionsRequest, broker int32) kmsg.Response {
		resp := *versions
		resp.FinalizedFeaturesEpoch = 10 + offset(broker)
		return &resp
	})
}

func TestABrokerWithOldMetadataDecidesNothing(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	g.createOn(g.world, "@s", 2)
	g.cutOff(func() { g.grow("@s", 3) }, 0)
	for range 15 { // franz-go picks a broker at random
		for partitions, exit := range map[int]int{2: 1, 3: 0} {
			g.contract(fmt.Sprintf(`topics: {"@s": {partitions: %d}}`, partitions))
			g.run("check").exits(exit)
		}
	}
}

// without returns the flags that put brokers out of reach.
func (g *rig) without(ids ...int32) (flags string) {
	closed := testenv.FreeAddr()
	for _, id := range ids {
		flags += fmt.Sprintf(" --broker-map %s=%s", g.addrs[id], closed)
	}
	return flags
}

// onlyThrough returns the flags that leave one broker within reach.
func (g *rig) onlyThrough(id int32) string {
	return " -b " + g.addrs[id] + g.without((id+1)%3, (id+2)%3)
}

// onlySeed returns the flags that leave a broker within reach, and that at no advertised address.
func (g *rig) onlySeed(id int32) string {
	return " -b " + testenv.Proxy(g.Context(), g.addrs[id], func(kmsg.Key, string) testenv.Fate { return testenv.Pass }) + g.without(0, 1, 2)
}

func TestWhileABrokerIsSilentTheOthersAreBelievedOnlyIfTheirMetadataMovesOn(t *testing.T) {
	sideBySide(t)
	for name, reach := range map[string]func(*rig) string{
		"one of three": func(g *rig) string { return g.onlyThrough(1) },
		"two of three": func(g *rig) string { return " -b " + g.addrs[1] + g.without(2) },
		"a seed":       func(g *rig) string { return g.onlySeed(1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := fakeRig(t)
			g.createOn(g.world, "@s", 1)
			g.contract(`topics: {"@s": {partitions: 1}}`)
			var offset, step atomic.Int64
			g.standAt(func(int32) int64 { return offset.Add(step.Load()) })
			g.run("check --only topic/partitions --timeout 1s" + reach(g)).exits(3).says("cut off from the controller")
			step.Store(1)
			g.run("check --only topic/partitions" + reach(g)).exits(0)
		})
	}
}

func TestAStalledBrokerIsNotWaitedForUnderALongTimeout(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	g.createOn(g.world, "@s", 1)
	g.contract(`topics: {"@s": {partitions: 1}}`)
	var offset atomic.Int64
	g.standAt(func(int32) int64 { return offset.Add(1) })
	stalled := testenv.Proxy(g.Context(), g.addrs[0], func(kmsg.Key, string) testenv.Fate { return testenv.Stall })
	g.run(fmt.Sprintf("check --only topic/partitions --timeout 1h -b %s --broker-map %s=%s,%s=%[3]s", g.addrs[1], g.addrs[0], stalled, g.addrs[2])).exits(0)
}

func TestWhileABrokerIsSilentTheOthersMustCatchUpWithTheController(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	g.createOn(g.world, "@s", 1)
	g.contract(`topics: {"@s": {partitions: 1}}`)
	var offset atomic.Int64
	var quorum atomic.Pointer[kmsg.DescribeQuorumResponse]
	g.standAt(func(int32) int64 { return offset.Add(1) }, kmsg.ApiVersionsResponseApiKey{ApiKey: kmsg.DescribeQuorum.Int16()})
	answer(g.world, kmsg.DescribeQuorum, func(*kmsg.DescribeQuorumRequest, int32) kmsg.Response { return new(*quorum.Load()) })
	check := func(flags string, denial int16, p kmsg.DescribeQuorumResponseTopicPartition) result {
		quorum.Store(&kmsg.DescribeQuorumResponse{ErrorCode: denial, Topics: []kmsg.DescribeQuorumResponseTopic{{Partitions: []kmsg.DescribeQuorumResponseTopicPartition{p}}}})
		return g.run("check --only topic/partitions -b " + g.addrs[1] + g.without(2) + " " + flags)
	}
	check("--timeout 1s", 0, kmsg.DescribeQuorumResponseTopicPartition{HighWatermark: 1e6}).exits(3).says("seem to lag")
	check("--timeout 1s", 0, kmsg.DescribeQuorumResponseTopicPartition{ErrorCode: kerr.NotLeaderForPartition.Code}).exits(3)
	check("--timeout 1s", kerr.RequestTimedOut.Code, kmsg.DescribeQuorumResponseTopicPartition{}).exits(3)
	check("--timeout 1s", kerr.UnknownServerError.Code, kmsg.DescribeQuorumResponseTopicPartition{}).exits(3)
	check("", 0, kmsg.DescribeQuorumResponseTopicPartition{HighWatermark: offset.Load() + 20}).exits(0)
	check("", kerr.ClusterAuthorizationFailed.Code, kmsg.DescribeQuorumResponseTopicPartition{}).exits(0)
}

func TestASlowBrokerIsHeardWhileTheControllerIsSilent(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	g.createOn(g.world, "@s", 1)
	g.contract(`topics: {"@s": {partitions: 1}}`)
	var offset atomic.Int64
	g.standAt(func(int32) int64 { return offset.Add(1) }, kmsg.ApiVersionsResponseApiKey{ApiKey: kmsg.DescribeQuorum.Int16()})
	flags := " -b " + g.addrs[0]
	for id, delay := range []time.Duration{0, 0, 250 * time.Millisecond} {
		flags += " --broker-map " + g.addrs[id] + "=" + testenv.Proxy(g.Context(), g.addrs[id], func(key kmsg.Key, _ string) testenv.Fate {
			time.Sleep(delay)
			return pick(key == kmsg.DescribeQuorum, testenv.Stall, testenv.Pass)
		})
	}
	g.run("check --only topic/partitions" + flags).exits(0)
}

func TestTheOneBrokerThatIsInTouchOutweighsTwoThatAnswerSooner(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	g.createOn(g.world, "@s", 2)
	g.cutOff(func() { g.grow("@s", 3) }, 0, 1)
	slow := testenv.Proxy(g.Context(), g.addrs[2], func(kmsg.Key, string) testenv.Fate { time.Sleep(150 * time.Millisecond); return testenv.Pass })
	for partitions, exit := range map[int]int{2: 1, 3: 0} {
		g.contract(fmt.Sprintf(`topics: {"@s": {partitions: %d}}`, partitions))
		g.run("check --only topic/partitions -b " + g.addrs[0] + " --broker-map " + g.addrs[2] + "=" + slow).exits(exit)
	}
}

// After each round of the listed brokers, franz-go sends a request to a seed.
func TestASeedThatIsCutOffDoesNotStandInForTheOneListedBroker(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	var names []string
	for i := range 1001 { // two batches
		names = append(names, fmt.Sprint("t", i))
	}
	_, err := g.admin.CreateTopics(g.Context(), 1, 1, nil, names...)
	g.must(err)
	g.contract("topics: {" + strings.Join(names, ": {config: {retention.ms: 7d}}, ") + ": {config: {retention.ms: 7d}}}")
	g.cutOff(func() {}, 0, 1)
	stale := testenv.Proxy(g.Context(), g.addrs[0], func(key kmsg.Key, _ string) testenv.Fate {
		if key == kmsg.DescribeConfigs {
			t.Error("the seed that is cut off was asked for configs")
		}
		return testenv.Pass
	})
	for range 5 {
		g.run("check --only config/drift -b " + g.addrs[2] + "," + stale + "," + stale).exits(0)
	}
}

func TestACoordinatorThatIsCutOffDecidesNothing(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	g.createOn(g.world, "@s", 1)
	g.joinRaw(g.client(), "@g", "consumer", "@s", []int32{0})
	g.contract(`topics: {"@s": {}}` + "\n" + `groups: {"@g": {topics: ["@s"]}}`)
	g.run("check --only group/unassigned").exits(0)
	id := g.fake.CoordinatorFor(g.name("@g"))
	g.cutOff(func() {}, id)
	for range 6 {
		g.run("check --only group/unassigned --timeout 150ms -b " + g.addrs[id]).exits(3)
	}
}

// staleBrokers cuts off one real broker, and then a second, which leaves no controller.
func staleBrokers(g *rig) {
	const check = "check --only config/drift "
	controller, _ := g.quorum()
	stale, sound := (controller+1)%3, (controller+2)%3
	g.createOn(g.world, "@s", 1, "retention.ms=1000")
	g.contract(`topics: {"@s": {config: {retention.ms: 1s}}}`)
	g.avoid(stale)
	g.cluster.Isolate(stale, true)
	g.awaitBrokers(2)
	g.alter("@s", "retention.ms=2000")
	g.agree()
	for _, reach := range []func(int32) string{g.onlyThrough, g.onlySeed} {
		g.run(check + "--timeout 3s" + reach(stale)).exits(3).says("cut off from the controller")
		g.run(check + reach(sound)).exits(1)
	}

	g.cluster.Isolate(sound, true)
	g.run(check + "--timeout 3s -b " + g.addrs[stale] + g.without(controller)).exits(3)
	g.run(check + "-b " + g.addrs[stale]).exits(1)
	g.cluster.Isolate(sound, false)
	g.mend(false)
}
