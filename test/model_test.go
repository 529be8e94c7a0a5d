package test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A model is a state topic as plainly as it can be written: the last value of each key in each partition.
type model struct {
	copies map[string]map[int]string
	rows   map[string]string
}

// verdicts names the error rule that each wrong key breaks.
func (m model) verdicts() (wrong map[string]string, keys int64) {
	wrong = map[string]string{}
	for key := range m.rows {
		wrong[key] = "drill/missing"
	}
	for key, copies := range m.copies {
		var live []string
		for _, value := range copies {
			if value != "∅" {
				live = append(live, value)
			}
		}
		if live == nil {
			continue
		}
		keys++
		switch row, ok := m.rows[key]; {
		case len(live) == 1 && live[0] == row:
			delete(wrong, key)
		case len(copies) > 1 && len(live) == 1 && ok:
			wrong[key] = "drill/split-key" + "drill/different"
		case len(copies) > 1:
			wrong[key] = "drill/split-key"
		case ok:
			wrong[key] = "drill/different"
		default:
			wrong[key] = "drill/stale"
		}
	}
	return wrong, keys
}

func TestADrillAgreesWithAModelOverRandomHistories(t *testing.T) {
	for seed := range uint64(sized(12, 300)) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			w, random := fakeWorld(t), rand.New(rand.NewPCG(seed, 0))
			partitions, keys := 1+random.IntN(4), 1+random.IntN(2000)
			w.stateTopic(int32(partitions))
			m, records := model{map[string]map[int]string{}, map[string]string{"anchor": "0"}}, int64(0)
			for txn := range 1 + random.IntN(6) {
				var specs []string
				commit := random.IntN(4) > 0
				for range random.IntN(2 * keys) {
					n, value := random.IntN(keys), []string{"∅", "1", "2", "3"}[random.IntN(4)]
					key, p := fmt.Sprint("k", n), n%partitions
					if random.IntN(30) == 0 {
						p = random.IntN(partitions)
					}
					if specs = append(specs, fmt.Sprintf("p%d:%s=%s", p, key, value)); !commit {
						continue
					}
					if records++; m.copies[key] == nil {
						m.copies[key] = map[int]string{}
					}
					// Now and then the source misses a change.
					if m.copies[key][p] = value; random.IntN(20) > 0 {
						m.rows[key] = value
					}
				}
				w.must(w.begin(fmt.Sprint(txn), specs...).EndTransaction(w.Context(), kgo.TransactionEndTry(commit)))
			}
			maps.DeleteFunc(m.rows, func(_, value string) bool { return value == "∅" })
			var rows []string
			for key, value := range m.rows {
				rows = append(rows, fmt.Sprintf("('%s', %s)", key, value))
			}
			w.sqlite("db", "create table t (k text primary key, v)", "insert into t values "+strings.Join(rows, ","))
			w.state(plainSource)
			wrong, live := m.verdicts()
			var sums []string
			for _, memory := range []string{"1GiB", "2MiB", "4KiB"} {
				r := w.drill("--show-data --memory " + memory + " --differences " + w.path("found.jsonl")).exits(1)
				d := r.Drills[0]
				if got := w.differences("found.jsonl"); !maps.Equal(got, wrong) || d.Keys != live || d.Records != records || *d.SourceKeys != int64(len(m.rows)) {
					t.Fatalf("in %s: %+v\nwant %d keys and %v\ngot %v", memory, d, live, wrong, got)
				}
				if sums = append(sums, d.Checksum); sums[0] != d.Checksum || memory == "4KiB" && d.Spilled != (records > 0) || memory == "1GiB" && d.Spilled {
					t.Fatalf("in %s: %+v; checksums %v", memory, d, sums)
				}
			}
		})
	}
}

func (w *world) differences(file string) map[string]string {
	f, err := os.Open(w.path(file))
	w.must(err)
	defer f.Close()
	found := map[string]string{}
	for lines := bufio.NewScanner(f); lines.Scan(); {
		var d struct{ Key, Rule string }
		w.must(json.Unmarshal(lines.Bytes(), &d))
		found[d.Key] += d.Rule
	}
	return found
}

func TestSpillFilesAreGoneWhileTheDrillStillRuns(t *testing.T) {
	w := fakeWorld(t)
	w.stateTopic(1)
	var specs []string
	for i := range 5000 {
		specs = append(specs, fmt.Sprint(i, "=1"))
	}
	w.put(specs...)
	w.rows("db")
	w.state(plainSource)
	temp := t.TempDir()
	cmd := w.process("drill", "--memory", "4KiB", "--settle", "1h")
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	stderr, err := cmd.StderrPipe()
	w.must(errors.Join(err, cmd.Start()))
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	w.must(cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	if left, _ := os.ReadDir(temp); len(left) > 0 || !strings.Contains(line, "rechecking 5,000 keys") {
		t.Errorf("%q, and left behind: %v", line, left)
	}

	t.Setenv("TMPDIR", w.path("absent"))
	w.drill("--memory 4KiB").exits(3).says("TMPDIR")
}
