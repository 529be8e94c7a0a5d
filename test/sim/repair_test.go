package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	model "github.com/topicguard/topicguard/internal/model/outcome"
)

const repair = "repair s --yes --allow data-loss --settle 2s --timeout 10s"

// newRepairWorld returns a service whose topic has some wrong keys.
func newRepairWorld(w *world) (p *publisher, via string) {
	p = newPublisher(w, false)
	p.likeJava = true
	via = pick(w, "via: rows", "via: rows", "")
	w.contract(fmt.Sprintf("topics:\n  s:\n    state:\n      key: {format: json, %s}\n      repair: {%s}\n"+
		"      source: {url: 'sqlite:%s', table: t, key: k, fields: [v, n]}\n", pick(w, "", "partitioner: murmur2"), via, p.file))
	// These stay sound, and show how the service spells and places its keys.
	var sound []rowChange
	for key := 100; key < 125; key++ {
		sound = append(sound, rowChange{key: key})
	}
	p.publish(sound...)
	for range 1 + w.IntN(3) {
		p.work()
	}
	for range 1 + w.IntN(6) {
		p.goWrong()
	}
	return p, via
}

// goWrong makes one of the mistakes that repair is for.
func (p *publisher) goWrong() {
	c := p.anyChange()
	r := p.record(c)
	switch p.IntN(6) {
	case 0, 1:
		p.note("the change %+v is not published", c)
		p.store(c)
		return
	case 2:
		r.Partition, p.strays = int32(p.IntN(p.partitions(drilledTopic))), true
	case 3:
		r.Key, p.strays = fmt.Appendf(nil, `{"k":"%d"}`, c.key), true
	case 4:
		c.deleted, r.Value = true, []byte("null")
	}
	if p.IntN(4) > 0 {
		p.store(c)
	}
	p.send(r)
}

// A race is the service's own writes during a repair, on the keys that may be wrong.
type race struct {
	p  *publisher
	cl *kgo.Client

	mu      sync.Mutex
	pending []*kgo.Record // stored, and not yet published
	last    map[string]*kgo.Record
}

func newRace(p *publisher) *race {
	return &race{p: p, cl: p.client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)), last: map[string]*kgo.Record{}}
}

// events returns some writes, each before one of the requests around a repair's own, and after them the last event.
func (r *race) events(last *event) *event {
	for range r.p.IntN(5) {
		changes, late := r.p.someChanges(), r.p.oneIn(3)
		write := &event{name: "the service writes", also: last, strike: func(*process) { r.write(changes, late) }}
		switch r.p.IntN(4) {
		case 0:
			last = write.within(r.p.world, 120)
		case 1:
			last = write.within(r.p.world, 2, kmsg.EndTxn)
		default:
			last = write.within(r.p.world, 3, kmsg.Produce)
		}
	}
	return last
}

// write stores changes. Their records follow at once, or if they are late with the next ones.
func (r *race) write(changes []rowChange, late bool) {
	r.mu.Lock()
	var due []*kgo.Record
	for _, c := range changes {
		r.p.store(c)
		record := r.p.record(c)
		r.p.note("the service stores %s = %s", record.Key, record.Value)
		r.pending, r.last[string(record.Key)] = append(r.pending, record), record
	}
	if !late {
		due, r.pending = r.pending, nil
	}
	for _, record := range due {
		r.cl.Produce(context.Background(), record, func(_ *kgo.Record, err error) {
			if err != nil {
				r.p.Error(err)
			}
		})
	}
	r.mu.Unlock()
	_ = r.cl.Flush(context.Background()) // it fails only with its context
}

// mustStand fails unless a consumer gets the service's last write of each key as the last in its partition.
func (r *race) mustStand(level kgo.IsolationLevel, when string) {
	r.write(nil, false)
	state := byPlace(r.p.readAt(level, drilledTopic))
	for _, want := range r.last {
		if got := state[placeName(want)]; got != string(want.Value) {
			r.p.Fatalf("a newer write is lost %s: %s is %q, and the service wrote %q", when, placeName(want), got, want.Value)
		}
	}
}

func placeName(r *kgo.Record) string { return fmt.Sprintf("p%d:%s", r.Partition, r.Key) }

// byPlace returns the last value of each key in each partition.
func byPlace(partitions [][]*kgo.Record) map[string]string {
	state := map[string]string{}
	for _, r := range slices.Concat(partitions...) {
		state[placeName(r)] = string(r.Value)
		if r.Value == nil {
			delete(state, placeName(r))
		}
	}
	return state
}

// disturbance is often a kill at the worst time: between a write and the end of its transaction.
func (p *publisher) disturbance() *event {
	w := p.world
	switch w.IntN(6) {
	case 0, 1:
		return w.processKilled().within(w, 2, kmsg.EndTxn)
	case 2:
		return w.processKilled().within(w, 150)
	case 3:
		return pick(w, w.leadersMoved(), w.connectionCut(), p.cleanerRuns()).within(w, 150)
	}
	return nil
}

// runToTheEnd runs a command under a race and a disturbance, and again if it did not finish. The service's writes must stand throughout.
func (r *race) runToTheEnd(command string) (first, last result) {
	p := r.p
	first = p.runDuring(command, r.events(p.disturbance()))
	last = first
	if first.outcome() == refused {
		p.Fatal("a right call was refused")
	}
	if first.killed && p.oneIn(2) {
		time.Sleep(2 * time.Minute) // the broker aborts what was left open
		if p.oneIn(2) {
			p.compact()
		}
		r.mustStand(kgo.ReadCommitted(), "after the kill")
	}
	if first.killed || first.outcome() == unknown {
		r.write(nil, false)
		last = p.run(command)
	}
	r.mustStand(kgo.ReadCommitted(), "at the end")
	r.mustStand(kgo.ReadUncommitted(), "for read_uncommitted consumers")
	return first, last
}

func TestRepair(t *testing.T) {
	simulate(t, 40, func(w *world) outcome {
		p, via := newRepairWorld(w)
		rows := p.rows()
		race := newRace(p)
		first, last := race.runToTheEnd(repair + " --memory " + pick(w, "1GiB", "2KiB"))
		if len(race.last) == 0 && !maps.EqualFunc(rows, p.rows(), slices.Equal) {
			w.Fatal("the source has changed")
		}
		if last.outcome() == passed && len(race.last) == 0 && p.faults() != nil {
			w.Fatalf("a false pass: the consumers find %+v", p.faults())
		}
		if via == "" {
			return first.outcome()
		}
		// A key that the service wrote meanwhile may still have a stray copy.
		if len(race.last) > 0 {
			last = w.run(repair)
		}
		// A stray record that happens to equal its row leaves it open how a new key is to be spelled or placed.
		if p.strays && slices.ContainsFunc(last.Repair.Plan, func(step model.RepairStep) bool {
			return strings.Contains(step.Why, "spelled in one way") || strings.Contains(step.Why, "which partitioner")
		}) {
			return first.outcome()
		}
		// kfake's cleaner removes an abort marker and still lists its transaction, which hides that producer's later
		// records from read_committed consumers. The cleaner leaves no aborted record, so the two levels are then the same.
		w.isolation = kgo.ReadUncommitted()
		if !p.agreesAfterExpiry() {
			w.Fatalf("the repair did not cure %+v", p.faults())
		}
		return first.outcome()
	})
}

func TestUndoOfARepair(t *testing.T) {
	simulate(t, 25, func(w *world) outcome {
		p, _ := newRepairWorld(w)
		before := byPlace(p.read(drilledTopic))
		repaired := w.run(repair)
		if repaired.Repair == nil || repaired.Repair.Backup == "" {
			return repaired.outcome()
		}
		time.Sleep(time.Second)
		race := newRace(p)
		if w.oneIn(2) {
			race.write(p.someChanges(), false)
		}
		first, last := race.runToTheEnd(repair + " --undo " + repaired.Repair.Backup)
		after := byPlace(p.read(drilledTopic))
		for key := range p.keys {
			if race.last[fmt.Sprintf(`{"k":%d}`, key)] == nil {
				continue
			}
			ofKey := func(place, _ string) bool {
				return strings.HasSuffix(strings.ReplaceAll(place, `"`, ""), fmt.Sprintf(":%d}", key))
			}
			maps.DeleteFunc(before, ofKey)
			maps.DeleteFunc(after, ofKey)
		}
		if !maps.Equal(before, after) {
			w.Fatalf("the undo has left\n%v\nand before the repair there was\n%v", after, before)
		}
		if len(race.last) == 0 && last.outcome() != passed {
			w.Fatal("a whole undo did not pass")
		}
		return first.outcome()
	})
}
