package sim

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// An applyTrial is one world's case, with what plain clients saw before the run could act.
type applyTrial struct {
	*world
	applyCase
	before map[string]describedTopic
	logs   map[string][][]*kgo.Record
	// atEvent is the cluster just before the event changed it.
	atEvent map[string]describedTopic
}

func TestApply(t *testing.T) {
	simulate(t, 100, func(w *world) outcome {
		a := &applyTrial{world: w, applyCase: w.applyCase(), logs: map[string][][]*kgo.Record{}}
		r := a.try(true)
		if r.struck {
			a.try(false) // as a user would, from whatever the first run left
		}
		return r.outcome()
	})
}

// try runs apply once, and holds what it did and said against plain clients.
func (a *applyTrial) try(withEvent bool) result {
	a.before, a.atEvent = a.describeTopics(), nil
	for _, topic := range a.topics {
		a.logs[topic.name] = a.read(topic.name)
	}
	var e *event
	if withEvent {
		e = a.event()
	}
	r := a.runDuring(a.line, e)
	after := a.describeTopics()
	a.nothingIsHarmed(r, after)
	switch {
	case r.outcome() == refused:
		a.Fatal("the call was refused")
	case r.outcome() == passed:
		a.passIsTrue(after)
	case !a.isHealthy(a.before, a.logs), r.killed, a.atEvent != nil:
	case !r.struck || !strings.HasPrefix(e.name, "requests fail"):
		a.Fatal("a healthy world did not pass")
	case r.outcome() == failed && a.differences(a.before) == nil && len(r.Steps) == 0:
		a.Fatal("a request that failed made a right cluster fail") // with a change to make, it rightly does
	}
	return r
}

func (a *applyTrial) event() *event {
	name := pick(a.world, a.topics...).name
	if _, exists := a.before[name]; !exists && a.oneIn(2) {
		return a.raceLost(name)
	}
	e := a.anyEvent(name, 25)
	if e != nil && !e.harmless {
		strike := e.strike
		e.strike = func(p *process) {
			a.atEvent = a.describeTopics()
			strike(p)
			a.logs[name] = nil // the event, and not the run, has removed them
			delete(a.before, name)
		}
	}
	return e
}

// raceLost has a client auto-create the topic just before the run does, and perhaps write to it.
func (a *applyTrial) raceLost(name string) *event {
	var records []*kgo.Record
	if a.oneIn(2) {
		records = a.agedRecords(name)
	}
	e := &event{name: name + " is auto-created", strike: func(*process) {
		if a.kafka.CreateTopic(name, 1, nil) != nil || a.produceByKey(records) != nil {
			a.Error("the race could not be staged")
		}
		a.before[name], a.logs[name] = a.describeTopics()[name], [][]*kgo.Record{records}
	}}
	return e.within(a.world, 1, kmsg.CreateTopics)
}

// passIsTrue allows for an event that overtook the run's last reading: the pass is then about the moment before it.
func (a *applyTrial) passIsTrue(after map[string]describedTopic) {
	if differences := a.differences(after); differences != nil {
		if a.atEvent == nil || a.differences(a.atEvent) != nil {
			a.Fatalf("a false pass: %v", differences)
		}
		return
	}
	for _, topic := range a.topics {
		a.must(a.produceByKey([]*kgo.Record{{Topic: topic.name, Key: []byte("probe"), Value: []byte("1")}}))
	}
}

// nothingIsHarmed looks ten minutes ahead. What the declared retention removes later is what the contract asks for.
func (a *applyTrial) nothingIsHarmed(r result, after map[string]describedTopic) {
	later := time.Now().Add(10 * time.Minute)
	for _, want := range a.topics {
		was, existed := a.before[want.name]
		is := after[want.name]
		if !existed {
			continue
		}
		if is.id != was.id {
			a.Fatalf("%s was deleted", want.name)
		}
		a.onlyWhatWasAskedChanged(want, was, is)
		raised := is.number("min.insync.replicas") > was.number("min.insync.replicas")
		if raised && is.number("min.insync.replicas") > int64(is.inSync) {
			a.Fatalf("%s no longer takes writes", want.name)
		}
		if after[changelogOf(want.name)].partitions == was.partitions && is.partitions != was.partitions && !a.allows("streams-reset") {
			a.appWasHidden(r, want.name)
		}
		if !a.allows("data-loss") {
			a.noRecordIsLost(want.name, was, is, later)
		}
		if (want.ordered || was.has("compact") || is.has("compact")) && !a.allows("key-remap") {
			a.noKeyMoved(want.name)
		}
	}
}

// appWasHidden excuses a growth under a stopped Streams app only if no client could tell what the app reads, and the run said so.
// Its commits go when the topic is deleted.
func (a *applyTrial) appWasHidden(r result, topic string) {
	commits, _ := a.admin.FetchOffsets(context.Background(), topic+"-app") // the group may have gone with them
	if len(commits[topic]) > 0 || !strings.Contains(r.stdout, changelogOf(topic)) {
		a.Fatalf("the Streams app that reads %s will die", topic)
	}
}

func (a *applyTrial) onlyWhatWasAskedChanged(want *wantedTopic, was, is describedTopic) {
	if is.partitions != was.partitions && (want.excused["partitions"] || a.leavesAlone(want) || is.partitions != want.partitions) {
		a.Fatalf("%s grew unasked", want.name)
	}
	for key, value := range is.config {
		if value != was.config[key] && (want.excused[key] || a.leavesAlone(want) || value != want.config[key]) {
			a.Fatalf("%s of %s changed unasked", key, want.name)
		}
	}
}

func (a *applyTrial) noRecordIsLost(topic string, was, is describedTopic, later time.Time) {
	now := a.read(topic)
	for p, log := range a.logs[topic] {
		kept := is.keeps(now[p], later)
		for _, offset := range was.keeps(log, later) {
			if !slices.Contains(kept, offset) {
				a.Fatalf("offset %d of %s-%d would have stayed without the run", offset, topic, p)
			}
		}
	}
}

func (a *applyTrial) noKeyMoved(topic string) {
	for p, log := range a.logs[topic] {
		for _, old := range log {
			r := &kgo.Record{Topic: topic, Key: old.Key, Value: []byte("1")}
			a.must(a.produceByKey([]*kgo.Record{r}))
			if int(r.Partition) != p {
				a.Fatalf("%s of %s moved from partition %d to %d", old.Key, topic, p, r.Partition)
			}
		}
	}
}
