package rules

import (
	"fmt"
	"slices"
	"testing"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

func TestTheIndexFindsWhatTryingEachWaiverWould(t *testing.T) {
	c, err := contract.Parse([]contract.File{{Name: "c.yaml", Data: []byte("version: 1\ntopics: {a: {}}\nenvironments: {p: {prefix: {topics: p., groups: q.}}}")}}, "p")
	if err != nil {
		t.Fatal(err)
	}
	names := []string{"", "a", "b", "p.a", "q.a", "p.", "?", "p.*"}
	for _, topic := range names {
		for _, group := range names {
			c.Waivers = append(c.Waivers, contract.Waiver{Rule: "group", Topic: topic, Group: group})
		}
	}
	index := IndexWaivers(c)
	for _, subject := range c.Waivers {
		f := finding.Finding{Rule: GroupUnassigned, Level: finding.Error, Topic: subject.Topic, Group: subject.Group}
		var want []int
		for i, w := range c.Waivers {
			if excuses(c, w, f) {
				want = append(want, i)
			}
		}
		if got := index.Covering(f); !slices.Equal(got, want) {
			t.Errorf("%q, %q: %v, want %v", f.Topic, f.Group, got, want)
		}
	}
}

func TestAWaiversValueMayHaveUnits(t *testing.T) {
	c := parse(t, "topics: {t: {}}\nwaivers: [{rule: config, got: 1d, reason: r}, {rule: topic, partitions: [], reason: r}]")
	for _, test := range []struct {
		f    finding.Finding
		want []int
	}{
		{finding.Finding{Rule: ConfigDrift, Key: "retention.ms", Got: "86400000"}, []int{0}},
		{finding.Finding{Rule: ConfigDrift, Key: "retention.ms", Got: "86400001"}, nil},
		{finding.Finding{Rule: "topic/offline", Partitions: []int32{0}}, nil},
	} {
		if got := IndexWaivers(c).Covering(test.f); !slices.Equal(got, test.want) {
			t.Errorf("%+v: %v", test.f, got)
		}
	}
}

// The time for each finding should not grow with the number of waivers.
func BenchmarkWaive(b *testing.B) {
	for _, n := range []int{1500, 15000} {
		c, findings := &contract.Contract{}, make([]finding.Finding, n)
		for i := range findings {
			findings[i] = finding.Finding{Rule: TopicMissing, Topic: fmt.Sprint("t", i)}
			c.Waivers = append(c.Waivers, contract.Waiver{Rule: TopicMissing, Topic: findings[i].Topic})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Waive(c, findings, today)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/finding")
		})
	}
}
