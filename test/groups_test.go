package test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAClassicGroupIsBlindAfterGrowth(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		w.contract("topics: {\"@t\": {}}\ngroups: {\"@g\": {topics: [\"@t\"]}}")
		w.run("check").exits(1).finds("error group/missing @g")
		consumer := w.join("@g", "@t")
		w.run("check").exits(0).finds()
		w.grow("@t", 3)
		w.run("check").exits(1).finds("error group/unassigned @g @t [1 2]").says("partitions 1 and 2", "5 minutes")
		consumer.ForceMetadataRefresh()
		w.run("check --wait 1m --interval 200ms").exits(0).finds()
	})
}

func TestCommittedOffsetsAreNoCoverage(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 2)
		w.fill("@t", 10, 0)
		for _, group := range []string{"@running", "@optional", "@offsets", "@behind"} {
			w.commit(group, "@t", 7, 0)
		}
		w.contract(`groups:
  "@running": {topics: ["@t"]}
  "@optional": {topics: ["@t"], expect: optional, max_lag: 0}
  "@absent": {topics: ["@t"], expect: optional}
  "@offsets": {topics: ["@t"], expect: offsets, max_lag: 3}
  "@behind": {topics: ["@t"], expect: offsets, max_lag: 2}`)
		r := w.run("check").exits(1).finds("error group/unassigned @running @t [0 1]", "error group/lag @behind")
		if lag := r.finding("error group/lag @behind").Got; lag != "3" {
			w.Errorf("lag %s", lag)
		}
	})
}

func TestAKIP848GroupIsJudgedByItsAssignments(t *testing.T) {
	sideBySide(t)
	scenario := func(w *world) {
		w.create("@t", 1)
		w.create("@unread", 2)
		w.contract(`groups: {"@g": {topics: ["@t", "@unread"], max_lag: 0}}`)
		consumer := w.join("@g", "@t", kgo.ServerSideBalancer())
		w.run("check --topic @t --wait 1m --interval 200ms").exits(0).finds()
		w.run("check").exits(1).finds("error group/unassigned @g @unread [0 1]").says("no member subscribes")
		if snapshot := w.run("snapshot").stdout; !strings.Contains(snapshot, `"kind": "consumer"`) {
			w.Fatalf("the group does not speak KIP-848: %s", snapshot)
		}
		w.grow("@t", 3)
		w.run("check --topic @t --wait 1m --interval 200ms").exits(0).finds()
		consumer.Close()
		w.run("check --topic @t").exits(1).finds("error group/unassigned @g @t [0 1 2]").says("no members")
	}
	t.Run("kfake", func(t *testing.T) { scenario(fakeWorld(t)) })
	eachReal(t, "4.", scenario)
}

// joinRaw makes a member that stays for five minutes without a heartbeat. Without an assignment it never finishes joining.
func (w *world) joinRaw(cl *kgo.Client, group, protocolType, topic string, partitions []int32) (member string) {
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = w.name(group), protocolType, 300_000, 300_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{w.name(topic)}}).AppendTo(nil)}}
	sync := kmsg.NewPtrSyncGroupRequest()
	w.eventually("the member has joined", func() bool {
		resp, err := join.RequestWith(w.Context(), cl)
		if err == nil {
			join.MemberID, sync.MemberID, sync.Generation = resp.MemberID, resp.MemberID, resp.Generation
		}
		return err == nil && resp.ErrorCode == 0
	})
	if partitions != nil {
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: w.name(topic), Partitions: partitions}}}
		sync.Group, sync.ProtocolType, sync.Protocol = join.Group, &protocolType, new("range")
		sync.GroupAssignment = []kmsg.SyncGroupRequestGroupAssignment{{MemberID: sync.MemberID, MemberAssignment: assignment.AppendTo(nil)}}
		_, err := sync.RequestWith(w.Context(), cl)
		w.must(err)
	}
	return sync.MemberID
}

func TestRebalancingAndConnectGroupsAreUnknown(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		cl := w.client()
		member := w.joinRaw(cl, "@joining", "consumer", "@t", nil)
		defer func() {
			_, err := (&kmsg.LeaveGroupRequest{Group: w.name("@joining"), Members: []kmsg.LeaveGroupRequestMember{{MemberID: member}}}).RequestWith(w.Context(), cl)
			w.must(err)
		}()
		w.joinRaw(w.client(), "@workers", "connect", "@t", []int32{0})
		w.contract(`groups: {"@joining": {topics: ["@t"]}, "@workers": {topics: ["@t"]}}`)
		w.run("check").exits(3).finds("unknown group/unassigned @joining @t", "unknown group/unassigned @workers").says("rebalancing", "Kafka Connect's workers", "connect-NAME")
		w.run("check --wait 1h").exits(3) // no wait could change that
		w.contract(`groups: {"@workers": {}}`)
		w.run("check").exits(0)
	})
}

func TestGrowthNamesLiveClassicGroupsAndWaitsForThem(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		consumer := w.join("@undeclared", "@t")
		w.contract(`topics: {"@t": {partitions: 2}}`)
		w.run("plan --format text").exits(0).says("will wait for @undeclared", "5 minutes")
		w.run("apply --yes").exits(0).finding("warning group/unassigned @undeclared @t [1]")

		w.contract(`topics: {"@t": {partitions: 3}}`)
		for range 2 { // a retry must not pass for having nothing left to change
			w.run("apply --yes --wait 500ms").exits(1).finds("error group/unassigned @undeclared @t [1 2]")
		}

		w.contract(`topics: {"@t": {partitions: 4}}`)
		done := make(chan result)
		go func() { done <- w.run("apply --yes --wait 1m") }()
		w.eventually("the topic has grown", func() bool { return w.partitions("@t") == 4 })
		select {
		case r := <-done:
			w.Fatalf("apply did not wait: %s", r)
		case <-time.After(500 * time.Millisecond):
		}
		consumer.ForceMetadataRefresh()
		(<-done).exits(0).finds()
	})
}

func TestAStrangersRebalanceDoesNotFailAnApply(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.joinRaw(w.client(), "@stranger", "consumer", "@elsewhere", nil)
	w.contract(`topics: {"@t": {partitions: 2}}`)
	w.run("apply --yes --wait 300ms").exits(0).finds("unknown group/unassigned @stranger")
}
