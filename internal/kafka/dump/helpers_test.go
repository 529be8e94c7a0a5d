package dump_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/kafka/dump"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

func inputs(texts ...string) []dump.Input {
	var in []dump.Input
	for i, text := range texts {
		in = append(in, dump.Input{Name: fmt.Sprintf("in%d", i+1), Data: []byte(text)})
	}
	return in
}

func read(t testing.TB, texts ...string) *cluster.Snapshot {
	t.Helper()
	s, err := dump.Read(inputs(texts...)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func fixtures(t testing.TB) map[string]string {
	t.Helper()
	all := map[string]string{}
	paths, _ := filepath.Glob("testdata/*/*.txt")
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(filepath.Base(path), ".txt")
		all[name] = fixture(t, name)
	}
	if len(all) == 0 {
		t.Fatal("no fixtures")
	}
	return all
}

// claims is a list of words, one for each thing that is known.
type claims []string

func (c *claims) add(known bool, format string, args ...any) {
	if known {
		*c = append(*c, fmt.Sprintf(format, args...))
	}
}

func (c *claims) String() string { return strings.Join(*c, " ") }

func topicClaims(t *cluster.Topic) *claims {
	c := &claims{}
	c.add(t.Present(), "exists")
	c.add(t.Absent(), "absent")
	c.add(t.Internal, "internal")
	c.add(t.PartitionCount.Known, "partitions=%d", t.PartitionCount.Value)
	c.add(t.ReplicaCount.Known, "replicas=%d", t.ReplicaCount.Value)
	for _, p := range t.Partitions {
		c.add(true, "%d@%d%v%v", p.ID, p.Leader, p.Replicas, p.InSync)
	}
	for _, key := range slices.Sorted(maps.Keys(t.Config)) {
		s := t.Config[key]
		mark := map[cluster.Origin]string{cluster.OnTopic: "set:", cluster.Inherited: "inherited:"}[s.Origin]
		c.add(!s.Hidden, "%s%s=%s", mark, key, s.Value)
		c.add(s.Hidden, "%s%s(hidden)%s", mark, key, s.Value)
	}
	c.add(t.Overrides.Whole, "all-overrides")
	c.add(t.Effective.Whole, "all-values")
	return c
}

func groupClaims(g *cluster.Group) *claims {
	c := &claims{}
	c.add(g.Present(), "exists")
	c.add(g.Absent(), "absent")
	c.add(g.Kind != "", "%s", g.Kind)
	c.add(g.State != "", "%s", g.State)
	c.add(g.MemberCount.Known, "members=%d", g.MemberCount.Value)
	var partitions claims
	list := func(label string, set map[string][]int32) {
		for topic, ids := range set {
			for _, id := range ids {
				partitions.add(true, "%s:%s/%d", label, topic, id)
			}
		}
	}
	for _, m := range g.Members {
		list("held", m.Assigned)
	}
	list("unheld", g.Unheld)
	slices.Sort(partitions)
	*c = append(*c, partitions...)
	c.add(g.Assignments.Whole, "whole")
	return c
}

// A paste is some files, and all that they show of one topic or group.
type paste struct {
	name  string
	files []string
	want  string
}

func one(text string) []string { return []string{text} }

// checkPastes reads each paste's files in both orders.
func checkPastes(t *testing.T, pastes []paste, describe func(*cluster.Snapshot) *claims) {
	t.Helper()
	for _, p := range pastes {
		t.Run(p.name, func(t *testing.T) {
			for range 2 {
				if got := describe(read(t, p.files...)).String(); got != p.want {
					t.Fatalf("\n got %s\nwant %s", got, p.want)
				}
				slices.Reverse(p.files)
			}
		})
	}
}
