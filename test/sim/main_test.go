package sim

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/topicguard/topicguard/test/testenv"
)

func TestMain(m *testing.M) {
	if !hasSynctestsTag {
		os.Exit(runTagged())
	}
	debug.SetGCPercent(800) // a world is small, and all garbage when it ends
	os.Exit(m.Run())
}

// runTagged builds these tests again with the tag that franz-go needs under a virtual clock, and runs them.
func runTagged() int {
	dir, err := os.MkdirTemp("", "topicguard-sim-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "sim.test.exe")
	build := exec.Command("go", "test", "-c", "-tags", "synctests", fmt.Sprint("-race=", testenv.RaceDetector), "-o", binary, ".")
	for _, cmd := range []*exec.Cmd{build, exec.Command(binary, os.Args[1:]...)} {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			fmt.Println(err)
			return 1
		}
	}
	return 0
}

// An outcome is how a world's run ended, for the tally.
type outcome string

const (
	passed  outcome = "pass"
	failed  outcome = "fail"
	refused outcome = "refused"
	unknown outcome = "unknown"
	killed  outcome = "killed"
)

// simulate plays a scenario in so many worlds, or in SIM_WORLDS, and logs how they ended.
func simulate(t *testing.T, worlds int, scenario func(*world) outcome) {
	t.Parallel()
	if n, err := strconv.Atoi(os.Getenv("SIM_WORLDS")); err == nil {
		worlds = n
	}
	var mu sync.Mutex
	tally := map[outcome]int{}
	for seed := range uint64(worlds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ended := scenario(newWorld(t, seed))
				mu.Lock()
				defer mu.Unlock()
				tally[ended]++
			})
		})
	}
	line := "tally " + t.Name()
	for _, ended := range slices.Sorted(maps.Keys(tally)) {
		line += fmt.Sprintf(" %s=%d", ended, tally[ended])
	}
	t.Log(line)
}
