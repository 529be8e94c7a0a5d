package test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/test/testenv"
)

// users is a service that is being migrated, and the model of what it has published.
type users struct {
	w        *world
	cl       *kgo.Client
	random   *rand.Rand
	versions []int  // 0 is deleted
	renamed  []bool // to the second address
	twins    []bool // a forgotten account that maps to the same id is still live
	clock    int
}

func (u *users) email(id int) string {
	if u.renamed[id] {
		return fmt.Sprint("second", id)
	}
	return fmt.Sprint("first", id)
}

func userValue(version int) []byte {
	if version == 0 {
		return nil
	}
	return fmt.Appendf(nil, `{"n":%d,"language":"en","channels":["sms","push"]}`, version)
}

func (u *users) send(topic, key string, version int) {
	u.cl.Produce(context.Background(), &kgo.Record{Topic: u.w.name(topic), Key: []byte(key), Value: userValue(version)}, func(_ *kgo.Record, err error) {
		if err != nil {
			u.w.Error(err)
		}
	})
}

func newUsers(w *world, n int) *users {
	w.stateTopic(6)
	w.create("@new", 4, "cleanup.policy=compact", "retention.ms=-1", "min.compaction.lag.ms=3600000")
	w.redeclare("collisions: highest-version", "")
	u := &users{w: w, cl: w.client(), random: rand.New(rand.NewPCG(7, 8)), versions: make([]int, n), renamed: make([]bool, n), twins: make([]bool, n), clock: 2}
	var rows []string
	for id := range n {
		u.versions[id], u.twins[id], rows = 2, id%100 == 1, append(rows, fmt.Sprintf("first%d,%[1]d", id))
		if u.send("@s", u.email(id), 2); u.twins[id] {
			u.send("@s", fmt.Sprint("twin", id), 1)
			rows = append(rows, fmt.Sprintf("twin%d,%[1]d", id))
		} else if id%10 == 0 {
			rows = append(rows, fmt.Sprintf("second%d,%[1]d", id))
		}
	}
	w.mapping(rows...)
	w.must(u.cl.Flush(w.Context()))
	return u
}

func (u *users) change(old, modern bool) {
	id := u.random.IntN(len(u.versions))
	if !old && u.versions[id] == 0 {
		return // its old keys are all tombstones, so no rollback could say which is meant
	}
	u.clock++
	if u.versions[id] = u.clock; u.random.IntN(5) == 0 {
		u.versions[id] = 0
	}
	if old && u.twins[id] && u.versions[id] == 0 {
		u.send("@s", fmt.Sprint("twin", id), 0)
	}
	if u.twins[id] = u.twins[id] && u.versions[id] != 0; old && id%10 == 0 && !u.renamed[id] {
		u.send("@s", u.email(id), 0)
		u.renamed[id] = true
	}
	if old {
		u.send("@s", u.email(id), u.versions[id])
	}
	if modern {
		u.send("@new", fmt.Sprint(id), u.versions[id])
	}
}

// while changes users, under old keys, new keys or both, for as long as meanwhile runs.
func (u *users) while(old, modern bool, meanwhile func()) {
	var stop atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for ; !stop.Load(); time.Sleep(time.Millisecond) {
			u.change(old, modern)
		}
	})
	defer func() { stop.Store(true); writer.Wait(); u.w.must(u.cl.Flush(u.w.Context())) }()
	meanwhile()
}

// killMidway kills a step at a random point of its writing, if it writes that much.
func (w *world) killMidway(random *rand.Rand, step, topic string, records int) (killed bool) {
	end := func() (sum int64) {
		ends, err := w.admin.ListEndOffsets(w.Context(), w.name(topic))
		w.must(err)
		for _, e := range ends[w.name(topic)] {
			sum += e.Offset
		}
		return sum
	}
	point := end() + 1 + int64(random.IntN(records))
	cmd, ended := w.process("migrate", step, "m", "--yes", "--settle", "10ms", "--memory", "256MiB"), make(chan error, 1)
	w.must(cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && end() < point {
		time.Sleep(time.Millisecond)
	}
	_ = cmd.Process.Kill() // it may have ended
	err := <-ended
	return err != nil && !cmd.ProcessState.Exited()
}

func TestAMigrationUnderAProducerAndKills(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		n, random, kills := sized(20_000, 1_000_000), rand.New(rand.NewPCG(9, 10)), map[string]int{}
		u := newUsers(w, n)
		kill := func(step, topic string) {
			for range 2 {
				if w.killMidway(random, step, topic, n/10) {
					kills[step]++
				}
			}
		}
		var reemitted int64
		u.while(true, false, func() { kill("publish", "@new") })
		u.while(true, true, func() {
			kill("publish", "@new")
			reemitted = w.migrate("publish --yes --memory 256MiB").exits(0).Migration.Writes.Reemitted
		})
		u.while(false, true, func() {
			w.migrate("cutover").exits(0)
			w.migrate("publish --yes").exits(0)
			w.migrate("verify --settle 200ms").exits(0)
			kill("retire", "@s")
			w.migrate("retire --yes").exits(0)
		})
		want, truth := map[string]string{}, []string{"key,n"}
		for id, version := range u.versions {
			if version != 0 {
				want[fmt.Sprint(id)], truth = string(userValue(version)), append(truth, fmt.Sprint(u.email(id), ",", version))
			}
			if u.twins[id] {
				truth = append(truth, fmt.Sprint("twin", id, ",1"))
			}
		}
		state, got := w.folded("@new"), map[string]string{}
		for key, value := range state {
			got[key[2:]] = value
		}
		if !maps.Equal(got, want) || len(state) != len(want) || len(w.folded("@s")) > 0 || kills["publish"] == 0 || kills["retire"] == 0 {
			w.Fatalf("%d new keys, want %d; %d old keys live; kills: %v", len(state), len(want), len(w.folded("@s")), kills)
		}
		w.migrate("rollback --yes").exits(0)
		w.drill("@s --source " + w.write("truth.csv", strings.Join(truth, "\n"))).exits(0)
		w.Logf("%d keys; kills: %v; %d records written again", n, kills, reemitted)
	})
}

// BenchmarkMigrate reports the speed and the peak memory of publish and retire, on a million keys.
func BenchmarkMigrate(b *testing.B) {
	const keys = 1_000_000
	for _, version := range testenv.KafkaVersions() {
		b.Run(version, func(b *testing.B) {
			for b.Loop() {
				w := realWorld(b, version)
				newUsers(w, keys)
				for _, step := range []string{"publish", "cutover", "verify", "retire"} {
					var peak float64
					seconds := timed(func() { peak = w.peakMiB("migrate", step, "m", "--yes", "--settle", "0", "--memory", "256MiB") })
					if step != "cutover" {
						b.ReportMetric(keys/seconds, step+"-keys/s")
						b.ReportMetric(peak, step+"-MiB")
					}
				}
			}
		})
	}
}
