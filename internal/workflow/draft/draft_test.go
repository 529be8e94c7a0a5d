package draft

import (
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

func TestADraftHasWhatIsMeantAndNotWhatIsPassing(t *testing.T) {
	s := cluster.New()
	s.Listing, s.ID = cluster.Whole(), cluster.Known("c1")
	for _, name := range []string{"a.dlq", "b.dlq", "c.dlq"} {
		s.Topics[name] = &cluster.Topic{
			Exists: cluster.Known(true), PartitionCount: cluster.Known(2), ReplicaCount: cluster.Known(3), Overrides: cluster.Whole(), Effective: cluster.Whole(),
			Partitions: []cluster.Partition{{ID: 0, Replicas: []int32{1, 2, 3}}, {ID: 1, Replicas: []int32{1, 2}}}, // the first is being moved
			Config: map[string]cluster.Setting{
				"retention.ms":   {Value: "2592000000", Origin: cluster.OnTopic},
				"segment.ms":     {Value: "1", Origin: cluster.Inherited},
				"vendor.secret":  {Hidden: true, Origin: cluster.OnTopic},
				"cleanup.policy": {Value: "delete", Origin: cluster.Inherited},
			},
		}
	}
	s.Topics["c.dlq"].Config["cleanup.policy"] = cluster.Setting{Value: "compact", Origin: cluster.Inherited}
	live := cluster.Group{Exists: cluster.Known(true), Assignments: cluster.Whole(), Members: []cluster.Member{{Assigned: map[string][]int32{"a.dlq": {0, 1}, "b.dlq": {}}}}}
	s.Groups["reader"], s.Groups["console-consumer-1\nwaivers: []"] = &live, &live
	s.Groups["workers"] = &cluster.Group{Exists: cluster.Known(true), Kind: "connect"}

	d, err := FromSaved(s, contract.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	text, err := d.Text()
	if _, got, _ := strings.Cut(string(text), "\n"); err != nil || got != `# Note: left out, as a console consumer's group does not last: console-consumer-1\nwaivers: []
# Note: left out, as its members hold no partitions; Kafka Connect's workers are such a group: workers
# Note: left out, as the broker hides the value of vendor.secret: a.dlq, b.dlq and c.dlq
version: 1

# To refuse any other cluster:
# cluster: {id: "c1"}

profiles:
  dlq:
    partitions: 2
    replicas: 2
    config:
      retention.ms: 30d

topics:
  a.dlq: {profile: dlq}
  b.dlq: {profile: dlq}
  c.dlq:
    profile: dlq
    config:
      cleanup.policy: compact
    state: {} # to fill in: key, value, tombstones, source

groups:
  reader:
    topics: [a.dlq]
` {
		t.Error(err, got)
	}
}

func TestNoWaiverIsWrittenThatWouldHideMore(t *testing.T) {
	findings := []finding.Finding{
		{Rule: "group/lag", Level: finding.Error, Group: "a"},
		{Rule: "group/lag", Level: finding.Error, Group: "b"},
		{Rule: "group/lag", Level: finding.Unknown, Stakes: finding.Error, Group: "b", Topic: "t"},
		{Rule: "cluster/disk", Level: finding.Error},
		{Rule: "cluster/id", Level: finding.Error, Key: "id"},
		{Rule: "config/undeclared", Level: finding.Warning, Topic: "t", Key: "k"},
	}
	now := time.Now()
	waivers, refused := Waive(&contract.Contract{}, findings, finding.Error, now, now)
	var levels []string
	for _, f := range findings {
		levels = append(levels, string(f.Level))
	}
	if got := strings.Join(levels, " "); len(waivers) != 1 || waivers[0].Group != "a" || len(refused) != 3 || got != "waived error unknown error error warning" {
		t.Error(waivers, refused, got)
	}
}

func TestAWrittenWaiverCoversTodaysFindingAndNoWorse(t *testing.T) {
	drift := finding.Finding{Rule: "config/drift", Level: finding.Error, Topic: "t", Key: "retention.ms", Want: "2000", Got: "1000"}
	unset := finding.Finding{Rule: "config/drift", Level: finding.Error, Topic: "t", Key: "vendor.key", Want: "null"}
	unheld := finding.Finding{Rule: "group/unassigned", Level: finding.Error, Topic: "t", Group: "g", Partitions: []int32{4, 2}}
	lag := finding.Finding{Rule: "group/lag", Level: finding.Error, Group: "g", Want: "10", Got: "50"}
	now := time.Now()
	text := []byte("")
	write := func(findings ...finding.Finding) int {
		waivers, _ := Waive(&contract.Contract{}, findings, finding.Error, now, now.AddDate(0, 0, 1))
		file, err := contract.OpenWaiverFile(contract.File{Name: "w.yaml", Data: text})
		if err != nil {
			t.Fatal(err)
		}
		changed := file.Add(waivers, nil, now)
		if text, err = file.Bytes(); err != nil {
			t.Fatal(err)
		}
		return changed
	}
	if first, again := write(drift, unset, unheld, lag), write(drift, unset, unheld, lag); first != 4 || again != 0 {
		t.Fatal(first, again, string(text))
	}
	c, err := contract.Parse([]contract.File{{Name: "w.yaml", Data: text}, {Name: "c.yaml", Data: []byte("topics: {t: {}}")}})
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		f      finding.Finding
		change func(*finding.Finding)
		waived bool
	}{
		"the same drift":     {drift, func(*finding.Finding) {}, true},
		"further drift":      {drift, func(f *finding.Finding) { f.Got = "1" }, false},
		"another want":       {drift, func(f *finding.Finding) { f.Want = "3000" }, false},
		"still no value":     {unset, func(*finding.Finding) {}, true},
		"now a value":        {unset, func(f *finding.Finding) { f.Got = "x" }, false},
		"a value not seen":   {unset, func(f *finding.Finding) { f.Level, f.Stakes = finding.Unknown, finding.Error }, false},
		"fewer partitions":   {unheld, func(f *finding.Finding) { f.Partitions = []int32{4} }, true},
		"one more partition": {unheld, func(f *finding.Finding) { f.Partitions = []int32{2, 3, 4} }, false},
		"the whole topic":    {unheld, func(f *finding.Finding) { f.Partitions = nil }, false},
		"another lag":        {lag, func(f *finding.Finding) { f.Got = "51" }, true},
	} {
		test.change(&test.f)
		if _, waived := rules.IndexWaivers(c).For(test.f, now); waived != test.waived {
			t.Errorf("%s: waived is %v with\n%s", name, waived, text)
		}
	}
	if drift.Got = "1"; write(drift) != 1 {
		t.Error(string(text))
	}
}
