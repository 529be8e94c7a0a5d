package sim

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestDrill(t *testing.T) {
	simulate(t, 200, func(w *world) outcome {
		p := newPublisher(w, w.oneIn(5))
		left, skip := p.leaveOut()
		drill := "drill --settle 2s --history " + w.path("history") + " --memory " + pick(w, "1GiB", "1GiB", "2KiB") + skip

		p.publish(rowChange{key: 0}, rowChange{key: 1})
		if r := w.run(drill); r.outcome() != passed {
			w.Fatal("a new and sound topic did not pass")
		}
		slips := pick(w, 0, 0, 1, 1, 1, 2, 4)
		for range 1 + w.IntN(6) {
			p.work()
		}
		for range slips {
			p.slip()
			for range w.IntN(2) {
				p.work()
			}
		}
		if left == "drill/source" {
			p.doubleRow()
		}

		r, disturbed, harmed := p.drillDisturbed(drill)
		faults := slices.DeleteFunc(p.faults(), func(f rebuildFault) bool { return f.excusedBy(left) })
		if r.outcome() == passed && len(faults) > 0 {
			w.Fatalf("a false pass: the consumers find %+v", faults)
		}
		// A killed drill leaves nothing in the history.
		checked := w.run("check --only state/overdue,state/failing --history " + w.path("history"))
		if checked.outcome() == passed && r.outcome() != passed && !r.killed {
			w.Fatal("check passed, although the newest drill did not")
		}
		if r.outcome() == refused {
			w.Fatal("a right call was refused")
		}
		mustPass := !disturbed && len(p.rows()) > 0
		if !harmed && (r.outcome() == failed || r.outcome() != passed && mustPass) && p.isSound() {
			w.Fatal("a false alarm: the consumers find nothing wrong")
		}
		return r.outcome()
	})
}

// leaveOut writes the contract, and may waive or skip one rule. The key count only repeats others, so it goes too.
func (p *publisher) leaveOut() (rule, flags string) {
	waivers := ""
	if p.expires {
		waivers = "  - {rule: state/policy, reason: known}\n"
	}
	if p.oneIn(2) {
		rule = pick(p.world, "drill/source", "drill/source", "drill/split-key", "drill/key-spelling", "drill/stale", "drill/missing", "drill/different")
		if p.oneIn(3) {
			flags = " --skip drill/key-count," + rule
		} else {
			waivers += "  - {rule: drill/key-count, reason: known}\n  - {rule: " + rule + ", reason: known}\n"
		}
	}
	if waivers != "" {
		waivers = "waivers:\n" + waivers
	}
	p.declare("", "v", waivers)
	return rule, flags
}

// drillDisturbed runs a drill while something may happen. Harmed says that the topic lost records meanwhile.
func (p *publisher) drillDisturbed(drill string) (r result, disturbed, harmed bool) {
	w := p.world
	switch w.IntN(8) {
	case 0: // a transaction is open, perhaps for longer than the drill waits
		end := sync.OnceFunc(p.begin(w.oneIn(2)))
		timer := time.AfterFunc(time.Duration(w.IntN(20_000))*time.Millisecond, end)
		r = w.run(drill + " --timeout 10s")
		timer.Stop()
		end()
		return r, true, false
	case 1, 2: // timed by the clock, since no request is made while the source is read
		e := pick(w, w.topicDeleted(drilledTopic), w.topicMadeAgain(drilledTopic), w.topicTruncated(drilledTopic))
		var struck atomic.Bool
		timer := time.AfterFunc(time.Duration(w.IntN(12_000))*time.Millisecond+time.Microsecond, func() {
			w.note("event: %s", e.name)
			struck.Store(true)
			e.strike(nil)
		})
		r = w.run(drill + " --rate 2")
		timer.Stop()
		return r, struck.Load(), struck.Load()
	case 3, 4:
		e := pick(w, w.topicDeleted(drilledTopic), w.topicMadeAgain(drilledTopic),
			w.leadersMoved(), w.requestsFail(), w.requestsFail(), w.connectionCut(), w.processKilled(), p.cleanerRuns()).within(w, 45)
		r = w.runDuring(drill, e)
		return r, r.struck, r.struck && !e.harmless
	}
	return w.run(drill), false, false
}

// cleanerRuns loses no live key.
func (p *publisher) cleanerRuns() *event {
	return &event{name: "the cleaner runs", harmless: true, strike: func(*process) { p.kafka.Compact() }}
}

func TestDrillOfBusyKeys(t *testing.T) {
	simulate(t, 50, func(w *world) outcome {
		p := newPublisher(w, false)
		p.publish(p.someChanges()...)
		versioned, habit := w.oneIn(2), pick(w, "faithful", "faithful", "previous value", "inverted flag")
		if versioned {
			p.declare("version: n", "v, n", "")
		} else {
			p.declare("", "v", "")
		}
		stop := p.keepBusy(habit)
		time.Sleep(time.Duration(500+w.IntN(1000)) * time.Millisecond)
		var e *event
		if w.oneIn(2) {
			e = pick(w, w.connectionCut(), w.processKilled(), w.leadersMoved(), p.cleanerRuns()).within(w, 80)
		}
		r := w.runDuring("drill --settle 2s"+pick(w, "", " --rate 200"), e)
		stop()

		faults := p.faults()
		switch {
		case faults == nil && r.outcome() == failed:
			w.Fatal("a false alarm")
		case faults != nil && r.outcome() == passed && (versioned || r.Drills[0].SeenInPassing == 0):
			w.Fatalf("a false pass: at rest the consumers find %+v", faults)
		}
		return r.outcome()
	})
}

// keepBusy changes the key 0 again and again, and publishes each change a little later. Stop waits for the last one.
func (p *publisher) keepBusy(habit string) (stop func()) {
	period := time.Duration(50+p.IntN(250)) * time.Millisecond
	delay := time.Duration(p.IntN(400)) * time.Millisecond
	p.note("the key 0 changes every %s, and is published after %s: %s", period, delay, habit)
	cl := p.client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	ctx, cancel := context.WithCancel(context.Background())
	outbox := make(chan *kgo.Record, 1000)
	var workers sync.WaitGroup
	workers.Go(func() {
		defer close(outbox)
		for n := p.version + 1; ctx.Err() == nil; n++ {
			stored := rowChange{value: n, version: n}
			sent := stored
			switch habit {
			case "previous value":
				sent.value = n - 1
			case "inverted flag":
				stored.value, sent.value = n%2, 1-n%2
			}
			p.store(stored)
			r := p.record(sent)
			r.Timestamp = time.Now()
			outbox <- r
			time.Sleep(period)
		}
	})
	workers.Go(func() {
		for r := range outbox {
			time.Sleep(time.Until(r.Timestamp.Add(delay)))
			if err := cl.ProduceSync(context.Background(), r).FirstErr(); err != nil {
				p.Error(err)
			}
		}
	})
	return func() { cancel(); workers.Wait() }
}
