package sim

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/workflow/guard"
	"github.com/topicguard/topicguard/internal/workflow/monitor"
)

// A load stands for the guarded command. A child process would not run on the virtual clock.
type load chan struct{}

func (l load) Wait(ctx context.Context) int {
	select {
	case <-l:
	case <-ctx.Done():
	}
	return 0
}

func (load) Sweep() {}

// guard runs work as the guarded command, with the command line's defaults.
func (w *world) guard(skip []string, e *event, work func()) result {
	file, err := contract.ReadFile(w.path("topicguard.yaml"))
	w.must(err)
	c, err := contract.Parse([]contract.File{file})
	w.must(err)
	selected, err := rules.Select(nil, skip)
	w.must(err)
	p, timeout := w.startProcess(e), 30*time.Second
	cl, err := kgo.NewClient(append(kafka.Options([]string{w.kafka.Addr}, timeout), kgo.Dialer(p.dial))...)
	w.must(err)
	defer cl.Close()
	g := guard.Guard{
		Follower: monitor.Follower{Client: &kafka.Client{Kgo: cl, Timeout: timeout}, Grace: 30 * time.Second},
		Contract: c, Options: monitor.Options{Rules: selected, FailOn: finding.Error, Interval: 5 * time.Second},
		Tell: func(change string) { w.note("guard: %s", change) },
	}
	started, ended, done := make(chan struct{}), make(load), make(chan struct{})
	var r result
	go func() {
		defer close(done)
		// The command below cannot fail to start.
		report, _ := g.Around(p.ctx, func() (guard.Process, error) { close(started); return ended, nil })
		r.Report, r.exit = *report, map[finding.Verdict]int{finding.Fail: 1, finding.Undecided: 3}[report.Verdict]
	}()
	defer func() { p.stop(); <-done }()
	select {
	case <-started:
		work()
		close(ended)
		<-done
	case <-done:
	}
	r.struck, r.killed = p.end()
	w.note("%s", r)
	return r
}

// accidents are what may happen during the command, with records sent afterwards.
var accidents = []func(*shop){
	(*shop).stopMember,
	(*shop).killMember,
	func(s *shop) { s.member.stuck.Store(true) },
	func(s *shop) { s.must(s.grow("t", s.partitions("t")+1)) },
	func(s *shop) { s.member.stuck.Store(true); s.sendTwoToEach(); s.expire() },
	func(s *shop) {
		s.stopMember()
		s.sendTwoToEach()
		s.expire()
		time.Sleep(6 * time.Second) // guard does not see what is over within one interval
		s.startMember()
	},
	func(s *shop) {
		s.member.stuck.Store(true)
		s.sendTwoToEach()
		s.topicMadeAgain("t").strike(nil)
	},
}

func TestGuard(t *testing.T) {
	simulate(t, 40, func(w *world) outcome {
		s := newShop(w)
		s.healthyPast()
		flags, ignored := s.declare(false)
		healthy := w.oneIn(2)
		var e *event
		if w.oneIn(2) {
			e = pick(w, w.leadersMoved(), w.connectionCut(), w.processKilled(), w.requestsFail(kmsg.DescribeGroups, kmsg.ListGroups)).within(w, 60)
		}
		r := w.guard(strings.Fields(strings.TrimPrefix(flags, " --skip ")), e, func() {
			for range w.IntN(3) {
				s.traffic()
			}
			if w.oneIn(3) {
				s.stopMember()
				s.traffic()
				s.startMember()
			}
			if !healthy {
				pick(w, accidents...)(s)
			}
			if healthy || w.oneIn(2) {
				s.must(s.sendToEach())
			}
			time.Sleep(time.Duration(w.IntN(25)) * time.Second)
		})
		unread := s.unread()
		switch {
		case r.outcome() == failed && healthy:
			w.Fatal("false alarm")
		case r.outcome() == unknown && healthy && !r.struck:
			w.Fatal("nothing was in the way, and the verdict is unknown")
		case r.outcome() == passed && len(unread) > 0 && !s.wouldFail(ignored, r) && !strings.Contains(flags, "out-of-range"):
			w.Fatalf("false pass: the group never got %s", strings.Join(unread, ", "))
		}
		return r.outcome()
	})
}
