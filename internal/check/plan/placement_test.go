package plan

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func placedTopic(random *rand.Rand, brokers, partitions, replicas int) *cluster.Topic {
	topic := &cluster.Topic{}
	for id := range partitions {
		p := cluster.Partition{ID: int32(id)}
		for _, broker := range random.Perm(brokers)[:replicas] {
			p.Replicas = append(p.Replicas, int32(broker))
		}
		p.Leader, p.InSync = p.Replicas[random.IntN(replicas)], p.Replicas
		topic.Partitions = append(topic.Partitions, p)
	}
	return topic
}

func TestMovesKeepLeadersAndSpreadOverRacks(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		brokers, racks := 2+random.IntN(8), map[int32]string{}
		for id := range brokers {
			racks[int32(id)] = fmt.Sprint(random.IntN(3))
		}
		racksOf := func(ids []int32) int {
			set := map[string]bool{}
			for _, id := range ids {
				set[racks[id]] = true
			}
			return len(set)
		}
		had, want := 1+random.IntN(brokers), 1+random.IntN(brokers)
		topic := placedTopic(random, brokers, 1+random.IntN(30), had)
		moves, obstacle := NewPlacer(racks, cluster.Layout{Seen: cluster.Whole()}).Moves("t", topic, want)
		if obstacle.Waits != "" || (had == want) != (moves == nil) {
			t.Fatal(seed, obstacle, moves)
		}
		for _, m := range moves {
			p := topic.Partitions[m.Partition]
			distinct := slices.Compact(slices.Sorted(slices.Values(m.To)))
			keepsPreferred := m.To[0] == p.Replicas[0] || want == 1
			spread := want < had || racksOf(m.To) == min(racksOf(m.From)+want-had, racksOf(slices.Collect(maps.Keys(racks))))
			onlyOneWay := want < had && !slices.ContainsFunc(m.To, func(id int32) bool { return !slices.Contains(m.From, id) }) || want > had && slices.Equal(m.To[:had], m.From)
			if len(distinct) != want || !slices.Contains(m.To, p.Leader) || !keepsPreferred || !spread || !onlyOneWay {
				t.Fatalf("seed %d: %+v becomes %v in %v", seed, p, m.To, racks)
			}
		}
	}
}

func TestNewReplicasAreSpreadOverTheBrokers(t *testing.T) {
	topic, racks := &cluster.Topic{}, map[int32]string{0: "a", 1: "a", 2: "b", 3: "b", 4: "c", 5: "c"}
	for id := range int32(60) {
		topic.Partitions = append(topic.Partitions, cluster.Partition{ID: id, Leader: id % 6, Replicas: []int32{id % 6}, InSync: []int32{id % 6}})
	}
	moves, _ := NewPlacer(racks, cluster.Layout{Seen: cluster.Whole()}).Moves("t", topic, 3)
	load := map[int32]int{}
	for _, m := range moves {
		for _, id := range m.To {
			load[id]++
		}
	}
	if counts := slices.Collect(maps.Values(load)); slices.Min(counts) != 30 || slices.Max(counts) != 30 {
		t.Fatal(load)
	}
}

func TestACopyNeedsRoomBesideThoseOfOtherTopics(t *testing.T) {
	topic := &cluster.Topic{Partitions: []cluster.Partition{{Replicas: []int32{0}, InSync: []int32{0}}}}
	layout := cluster.Layout{Seen: cluster.Whole(), Free: map[int32]int64{1: 150 << 20, 2: 130 << 20, 3: -1}, Sizes: map[cluster.Replica]int64{}}
	for _, name := range []string{"a", "b", "c"} {
		layout.Sizes[cluster.Replica{Topic: name}] = 100 << 20
	}
	placer := NewPlacer(map[int32]string{0: "", 1: "", 2: "", 3: ""}, layout)
	for i, want := range []string{"[{0 [0] [0 1]}] ", "[{0 [0] [0 2]}] ", "[] broker 1 has 150MiB free, and needs at least 240MiB"} {
		moves, obstacle := placer.Moves(string(rune('a'+i)), topic, 2)
		if got := fmt.Sprint(moves, " ", obstacle.Lacks); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}
