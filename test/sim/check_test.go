package sim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/model/finding"
)

// traffic is plain records, or a transaction that ends.
func (s *shop) traffic() {
	if s.oneIn(2) {
		s.send(1 + s.IntN(8))
	} else {
		s.begin(1 + s.IntN(5))
		s.end(!s.oneIn(3))
	}
	time.Sleep(3 * time.Second)
}

// healthyPast gives the shop a history in which the group got everything.
func (s *shop) healthyPast() {
	s.startMember()
	s.must(s.sendToEach())
	time.Sleep(3 * time.Second)
	for range s.IntN(5) {
		switch s.IntN(5) {
		case 0:
			s.stopMember()
			s.traffic()
			s.startMember()
		case 1:
			s.must(s.grow("t", s.partitions("t")+1))
			s.stopMember()
			s.startMember()
			s.must(s.sendToEach())
			time.Sleep(3 * time.Second)
		case 2:
			// Retention then takes at most one marker that the group has not committed past.
			s.must(s.sendToEach())
			time.Sleep(3 * time.Second)
			s.committedTransaction()
			s.expire()
		default:
			s.traffic()
		}
	}
}

func (s *shop) committedTransaction() {
	s.begin(1 + s.IntN(5))
	s.end(true)
	time.Sleep(3 * time.Second)
}

// mishaps are what may go wrong last. Some turn out harmless: the clients say which.
var mishaps = []func(*shop){
	func(s *shop) { s.stopMember(); s.traffic() },
	func(s *shop) { s.member.stuck.Store(true); s.traffic() },
	func(s *shop) { s.must(s.grow("t", s.partitions("t")+1)); s.must(s.sendToEach()) },
	func(s *shop) { s.begin(2); s.send(4) },
	(*shop).stopFollower,
	func(s *shop) { s.stopMember(); s.commitAhead(); s.sendTwoToEach() },
	func(s *shop) { s.member.stuck.Store(true); s.sendTwoToEach(); s.expire() },
	func(s *shop) { s.stopMember(); s.sendTwoToEach(); s.expire() },
}

// sendTwoToEach makes a loss that cannot be taken for a marker.
func (s *shop) sendTwoToEach() {
	s.must(s.sendToEach())
	s.must(s.sendToEach())
}

// declare writes the contract, and returns the flags that go with it. It may waive or skip one rule.
func (s *shop) declare(maxLag bool) (flags, ignored string) {
	group := "topics: [t]"
	if maxLag {
		group += ", max_lag: 0"
	}
	if s.commits {
		group += ", expect: offsets"
	}
	text := "topics: {t: {replicas: 2}}\ngroups: {g: {" + group + "}}\n"
	ignored = pick(s.world, "", "", "", "topic/under-replicated", "topic/offline", "topic/min-isr", "group/missing", "group/unassigned", "group/lag", "group/out-of-range")
	if ignored != "" && s.oneIn(2) {
		text += "waivers: [{rule: " + ignored + ", reason: accepted}]"
	} else if ignored != "" {
		flags = " --skip " + ignored
	}
	s.contract(text)
	return flags, ignored
}

// wouldFail reports whether a run fails with no rule waived or skipped, so that the user chose to pass over what is wrong.
func (s *shop) wouldFail(ignored string, r result) bool {
	if slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Level == finding.Waived }) {
		return true
	}
	return ignored != "" && s.run("check --only "+ignored).outcome() == failed
}

func TestCheck(t *testing.T) {
	simulate(t, 80, func(w *world) outcome {
		s := newShop(w)
		s.healthyPast()
		healthy := w.oneIn(2)
		if !healthy {
			pick(w, mishaps...)(s)
		}
		flags, ignored := s.declare(true)
		time.Sleep(3 * time.Second)
		// An event only comes later than what the check must already see.
		unread := s.unread()
		e := w.anyEvent("t", 14)
		r := w.runDuring("check"+flags, e)
		disturbed := r.struck && !e.harmless
		switch {
		case r.outcome() == refused:
			w.Fatal("the call was refused")
		case r.outcome() == failed && healthy && !disturbed:
			w.Fatal("false alarm")
		case r.outcome() == unknown && healthy && !r.struck:
			w.Fatal("nothing was in the way, and the verdict is unknown")
		case r.outcome() == passed && !disturbed && !s.wouldFail(ignored, r):
			s.mustWork(unread)
		}
		return r.outcome()
	})
}

// mustWork is what a pass promises: the group has every record, a producer can write, and the group gets that too.
func (s *shop) mustWork(unread []string) {
	if len(unread) > 0 {
		s.Fatalf("false pass: the group never got %s", strings.Join(unread, ", "))
	}
	if s.open != nil {
		s.end(false)
	}
	if err := s.sendToEach(); err != nil {
		s.Fatalf("false pass: a producer with acks=all gets %v", err)
	}
	// One check cannot see a member that is stuck with nothing to do, nor the absence of one that never joins.
	if !s.commits && (s.member == nil || !s.member.stuck.Load()) {
		time.Sleep(10 * time.Second)
		if unread := s.unread(); len(unread) > 0 {
			s.Fatalf("false pass: the group does not get %s", strings.Join(unread, ", "))
		}
	}
}
