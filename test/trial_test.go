package test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/test/testenv"
)

// A trial is one run of a command, as a process that reaches each broker through a proxy.
type trial struct {
	*world
	subject
	rig     *rig
	server  *testenv.Database // nil for SQLite
	planted bool
	point   point

	target  string
	width   int32
	configs []string

	cmd    *exec.Cmd
	mu     sync.Mutex
	counts map[kmsg.Key]int
	later  int // requests from the point on
	// The command's requests are held from when it has reached the point until it is released.
	reached, released, ended chan struct{}
	fate                     func(since int, broker, first int32) testenv.Fate
	first                    int32 // the broker that the point's request went to
	hung                     atomic.Bool
	result                   result
	took                     time.Duration
}

func (t *trial) name(text string) string { return t.world.name(text) }

func (t *trial) String() string {
	return fmt.Sprintf("%s (%s) at %s", t.subject.name, pick(t.planted, "defect", "healthy"), t.point)
}

func (t *trial) gate(broker int32) testenv.Gate {
	return func(key kmsg.Key, _ string) testenv.Fate {
		if key == kmsg.SASLHandshake && t.fake != nil {
			return testenv.Cut // kfake offers SASL on a port that has none, which Kafka does not
		}
		t.mu.Lock()
		t.counts[key]++
		if t.later == 0 && t.point == (point{key, t.counts[key]}) {
			t.first = broker
			close(t.reached)
		} else if t.later == 0 {
			t.mu.Unlock()
			return testenv.Pass
		}
		since := t.later
		t.later++
		t.mu.Unlock()
		if <-t.released; t.fake != nil && broker == t.rig.down {
			return testenv.Cut // kfake keeps the connections of a broker that it has removed
		} else if t.fate == nil {
			return testenv.Pass
		}
		return t.fate(since, broker, t.first)
	}
}

func (t *trial) command(timeout time.Duration, more ...string) *exec.Cmd {
	cmd := t.process(slices.Concat(strings.Fields(t.line), more, []string{"--format", "json", "--timeout", timeout.String()})...)
	cmd.Dir = t.dir
	return cmd
}

// start starts the command with one broker as its first seed.
func (t *trial) start(timeout time.Duration, seed int32, flags ...string) {
	t.ended = make(chan struct{})
	t.env["TMPDIR"] = t.TempDir()
	for i := range int32(3) {
		addr := t.rig.addrs[(seed+i)%3]
		flags = append(flags, "-b", addr, "--broker-map", addr+"="+testenv.Proxy(t.Context(), addr, t.gate((seed+i)%3)))
	}
	t.cmd = t.command(timeout, flags...)
	wait := t.launch(t.cmd)
	// Each stage of a command has the timeout to itself.
	limit, began := time.AfterFunc(30*time.Second+8*timeout, func() { t.hung.Store(true); _ = t.cmd.Process.Kill() }), time.Now()
	go func() {
		t.result = wait()
		t.took = time.Since(began)
		limit.Stop()
		close(t.ended)
	}()
}

// reach runs the command to its point. On a busy machine a short timeout may end it sooner, and is then doubled.
func (t *trial) reach(timeout time.Duration, seed int32, flags ...string) {
	t.counts, t.reached, t.released = map[kmsg.Key]int{}, make(chan struct{}), make(chan struct{})
	for ; timeout <= time.Minute; timeout *= 2 {
		t.start(timeout, seed, flags...)
		select {
		case <-t.reached:
			return
		case <-t.ended:
		}
		if t.result.exit != 3 {
			return
		}
	}
}

func (t *trial) launch(cmd *exec.Cmd) (wait func() result) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	t.must(cmd.Start())
	return func() result {
		_ = cmd.Wait() // the exit code says it all
		r := result{w: t.world, exit: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
		_ = json.Unmarshal([]byte(r.stdout), &r.Report) // an interrupted run has no report
		return r
	}
}

// running fails the test unless the command still runs, so that a fault fires inside it.
func (t *trial) running() {
	select {
	case <-t.ended:
		t.Fatalf("%s ended before the fault: %s", t, t.result)
	default:
	}
}

func (t *trial) right() int { return pick(t.planted, 1, 0) }

// judge allows the right verdict, and the exit codes that the fault excuses.
func (t *trial) judge(excused []int) {
	switch exit := t.result.exit; {
	case t.hung.Load():
		t.Errorf("%s hung: %s", t, t.result)
	case exit != t.right() && !slices.Contains(excused, exit):
		t.Errorf("%s: want exit %d or one of %v, got %s", t, t.right(), excused, t.result)
	case exit == 0 && t.done != nil && !t.done(t):
		t.Errorf("%s passed, and its work is not there: %s", t, t.result)
	}
	left, _ := filepath.Glob(t.path(".topicguard-*"))
	if temporary, _ := os.ReadDir(t.env["TMPDIR"]); len(temporary) > 0 || len(left) > 0 {
		t.Errorf("%s left %v %v", t, temporary, left)
	}
	if export, err := os.ReadFile(t.path("state.jsonl")); err == nil && t.result.exit == 0 && strings.Count(string(export), "\n") < faultKeys {
		t.Errorf("%s passed with a part of an export", t)
	}
}

// rerun shows that a command that writes finishes its work once the fault is over.
func (t *trial) rerun() {
	if t.done == nil {
		return
	}
	if r := t.launch(t.command(time.Minute, "-b", t.rig.addr))(); r.exit != t.right() {
		t.Errorf("%s, run again: want exit %d, got %s", t, t.right(), r)
	} else if t.rig.agree(); !t.done(t) {
		t.Errorf("%s, run again: its work is not there: %s", t, r)
	}
}
