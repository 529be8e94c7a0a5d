package cluster

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

func TestWhatWasNotReadIsNeitherPresentNorAbsent(t *testing.T) {
	s := New()
	s.Unreachable = "no answer"
	topic, group := s.Topic("t"), s.Group("g")
	if topic.Present() || topic.Absent() || group.Present() || group.Absent() || group.Idle() {
		t.Errorf("got %+v and %+v", topic, group)
	}
	for _, why := range []string{topic.Value("k").Why, topic.IsSet("k").Why, topic.Placement().Why, group.Exists.Why, s.Gap()} {
		if why != "no answer" {
			t.Errorf("a reason is %q", why)
		}
	}
}

func TestAKeysAbsenceCountsOnlyInAWholeList(t *testing.T) {
	topic := Topic{Config: map[string]Setting{"set": {Value: "1", Origin: OnTopic}, "secret": {Hidden: true}}}
	if topic.Lacks("other") || topic.IsSet("other").Known || topic.IsSet("set") != Known(true) {
		t.Error("a partial list shows only the keys that it has")
	}
	topic.Overrides, topic.Effective = Whole(), Whole()
	if !topic.Lacks("other") || topic.IsSet("other") != Known(false) {
		t.Error("a whole list shows that a key is not there")
	}
	if topic.Value("secret").Known || topic.Lacks("secret") {
		t.Error("a hidden value is there, and unknown")
	}
}

func TestAReassignmentAddsNoReplicasToTheFewest(t *testing.T) {
	moving := Partition{Replicas: []int32{1, 2, 3}, InSync: []int32{2, 1}, Adding: []int32{3}}
	settled := Partition{Replicas: []int32{1, 2}, InSync: []int32{1, 2}}
	topic := Topic{ReplicaCount: Known(3), Partitions: []Partition{moving, settled}}
	if got := topic.FewestReplicas(); got != Known(2) {
		t.Errorf("got %+v", got)
	}
	if !moving.UnderReplicated() || settled.UnderReplicated() || !reflect.DeepEqual(moving.OutOfSync(), []int32{3}) {
		t.Error("only broker 3 is out of sync")
	}
}

func TestAGroupIsOutgrownOnlyIfItHoldsJustTheFirstPartitions(t *testing.T) {
	for _, c := range []struct {
		held []int32
		want bool
	}{{[]int32{1, 0}, true}, {[]int32{0, 2}, false}, {[]int32{0, 1, 2}, false}, {nil, false}} {
		g := Group{Members: []Member{{Assigned: map[string][]int32{"t": c.held}}}}
		if got := g.Outgrown("t", 3); got != c.want {
			t.Errorf("holding %v of 3: got %t", c.held, got)
		}
	}
}

func TestAGroupIsBehindATransactionOnlyOnceItHasReadAllBeforeIt(t *testing.T) {
	for committed, want := range map[int64]bool{3: false, 4: true} {
		p := Position{Committed: committed, Recordless: Known[int64](1), Stable: Known[int64](5), End: Known[int64](9)}
		if got := p.BehindTransaction(); got != want {
			t.Errorf("at %d: got %t", committed, got)
		}
	}
}

func TestASavedSnapshotKeepsFalseApartFromUnknown(t *testing.T) {
	s := New()
	s.AutoCreate, s.ID = Known(false), Unknown[string]("denied")
	s.Topics["gone"] = &Topic{Exists: Known(false)}
	s.Groups["g"] = &Group{Exists: Known(true), MemberCount: Known(0), Assignments: Partial("cut")}
	var file bytes.Buffer
	if err := s.Write(&file); err != nil {
		t.Fatal(err)
	}
	got, err := Parse(file.Bytes())
	if err != nil || !reflect.DeepEqual(got, s) {
		t.Errorf("%s was read as %+v, %v", &file, got, err)
	}
}

func TestParseRefusesADamagedSnapshot(t *testing.T) {
	const start = `{"topicguard_snapshot": 1, `
	for text, want := range map[string]string{
		`{"topics": {}}`:                                                   "not from `topicguard snapshot`",
		`{"topicguard_snapshot": 2}`:                                       "upgrade it",
		start + `"topics": {`:                                              "not a whole snapshot",
		start + `"groups": {"g": null}}`:                                   "damaged",
		start + `"topics": {"t": {"partition_count": 0}}}`:                 "damaged",
		start + `"topics": {"t": {"partitions": [{"id": 0}, {"id": 0}]}}}`: "damaged",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestStreamsTopicsAreKnownByTheirNames(t *testing.T) {
	for name, want := range map[string]bool{
		"app-KSTREAM-AGGREGATE-STATE-STORE-0000000003-changelog":    true,
		"app-counts-repartition":                                    true,
		"app-KTABLE-FK-JOIN-SUBSCRIPTION-RESPONSE-0000000014-topic": true,
		"changelog":   false,
		"order-topic": false,
	} {
		if got := IsStreamsTopic(name); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
