package test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// wrongKeys returns the keys that some rebuild gets wrong, and counts those that some rebuild has.
// Each key is also updated where it belongs, which shows a second copy that happens to have the same value.
func wrongKeys(logs []partitionLog, rows map[string]string, home func(key string) int) (wrong []string, live int64) {
	seen := map[string]bool{}
	compare := func(logs []partitionLog, rows map[string]string) []map[string]string {
		states := rebuildsOf(map[string]string{}, logs)
		for _, state := range states {
			for _, side := range []map[string]string{state, rows} {
				for key := range side {
					if state[key] != rows[key] {
						seen[key] = true
					}
				}
			}
		}
		return states
	}
	all := map[string]string{}
	for _, state := range compare(logs, rows) {
		maps.Copy(all, state)
	}
	logs, updated := slices.Clone(logs), maps.Clone(rows)
	for key := range rows {
		logs[home(key)], updated[key] = append(logs[home(key)], [2]string{key, "next"}), "next"
	}
	compare(logs, updated)
	return slices.Sorted(maps.Keys(seen)), int64(len(all))
}

func TestADrillListsTheKeysThatAConsumerWithOneMapGetsWrong(t *testing.T) {
	sideBySide(t)
	for seed := range uint64(sized(12, 300)) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			w, random := fakeWorld(t), rand.New(rand.NewPCG(seed, 0))
			partitions, keys := 1+random.IntN(4), 1+random.IntN(2000)
			w.stateTopic(int32(partitions))
			logs, records := make([]partitionLog, partitions), int64(0)
			table, lastPartition := map[string]string{"anchor": "0"}, map[string]int{}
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
					records++
					logs[p], lastPartition[key] = append(logs[p], [2]string{key, value}), p
					// Now and then the source misses a change.
					if random.IntN(20) > 0 {
						table[key] = value
					}
				}
				w.must(w.begin(fmt.Sprint(txn), specs...).EndTransaction(w.Context(), kgo.TransactionEndTry(commit)))
			}
			maps.DeleteFunc(table, func(_, value string) bool { return value == "∅" })
			var rows []string
			for key, value := range table {
				rows = append(rows, fmt.Sprintf("('%s', %s)", key, value))
			}
			w.sqlite("db", "create table t (k text primary key, v)", "insert into t values "+strings.Join(rows, ","))
			w.state(plainSource)
			wrong, live := wrongKeys(logs, table, func(key string) int { return lastPartition[key] })
			var sums []string
			for _, memory := range []string{"1GiB", "2MiB", "4KiB"} {
				r := w.drill("--show-data --memory " + memory + " --differences " + w.path("found.jsonl")).exits(1)
				d := r.Drills[0]
				if got := w.differences("found.jsonl"); !slices.Equal(got, wrong) || d.Keys != live || d.Records != records || *d.SourceKeys != int64(len(table)) {
					t.Fatalf("in %s: %+v\nwant %d keys and %v\ngot %v", memory, d, live, wrong, got)
				}
				if sums = append(sums, d.Checksum); sums[0] != d.Checksum || memory == "4KiB" && d.Spilled != (records > 0) || memory == "1GiB" && d.Spilled {
					t.Fatalf("in %s: %+v; checksums %v", memory, d, sums)
				}
			}
		})
	}
}

// differences returns the keys that a file of --differences lists.
func (w *world) differences(file string) []string {
	f, err := os.Open(w.path(file))
	w.must(err)
	defer f.Close()
	found := map[string]bool{}
	for lines := bufio.NewScanner(f); lines.Scan(); {
		var d struct{ Key string }
		w.must(json.Unmarshal(lines.Bytes(), &d))
		found[d.Key] = true
	}
	return slices.Sorted(maps.Keys(found))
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
