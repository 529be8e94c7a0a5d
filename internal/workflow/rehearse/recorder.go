package rehearse

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/embedded"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A recorder listens to every connection of the app.
type recorder struct {
	Options
	b    *embedded.Broker
	news chan struct{} // signalled when the app does something for the first time

	mu       sync.Mutex
	seen     map[string]bool
	topics   map[string]*topic
	groups   map[string]*group
	standIns map[string]bool
	missed   map[string]bool // topics that a client was told are absent
	seeds    map[string]bool // topics that were created for the app, and whether it has looked for each
	deleted  map[string]bool

	produced, fetched map[string]bool
}

func newRecorder(b *embedded.Broker, o Options) *recorder {
	return &recorder{
		Options: o, b: b, news: make(chan struct{}, 1), seen: map[string]bool{},
		topics: map[string]*topic{}, groups: map[string]*group{}, standIns: map[string]bool{}, missed: map[string]bool{}, seeds: map[string]bool{},
		deleted: map[string]bool{}, produced: map[string]bool{}, fetched: map[string]bool{},
	}
}

// note keeps the rehearsal going, unless the app only repeats itself.
func (r *recorder) note(what ...any) {
	if id := fmt.Sprintln(what...); !r.seen[id] {
		r.seen[id] = true
		select {
		case r.news <- struct{}{}:
		default:
		}
	}
}

func (r *recorder) tap() embedded.Tap {
	v := &viewer{r, map[string]*wait{}}
	return func(req kmsg.Request) func(kmsg.Response) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.recordGroup(req)
		r.recordSearch(req)
		r.recordTraffic(req)
		edit := r.recordTopic(req)
		if edit == nil {
			if edit = v.look(req); edit == nil {
				return nil
			}
		}
		return func(resp kmsg.Response) {
			r.mu.Lock()
			defer r.mu.Unlock()
			edit(resp)
		}
	}
}

// recorded returns a copy of what has been recorded so far.
func (r *recorder) recorded() appRun {
	r.mu.Lock()
	defer r.mu.Unlock()
	rec := &rules.Recording{Faults: map[string]string{}, Doubts: map[string]string{}, Stalled: r.stalled()}
	r.addTopics(rec)
	r.addGroups(rec)
	// At this point the app uses only what its groups read.
	rec.Ungrouped = slices.DeleteFunc(r.usedTopics(r.fetched), rec.Uses)
	rec.Produced = r.usedTopics(r.produced)
	rec.Cut, rec.CutFix = r.deadStreams()
	return appRun{Recording: rec, found: r.foundSeeds(), missed: r.unexplained(rec)}
}

func (r *recorder) addTopics(rec *rules.Recording) {
	for _, name := range slices.Sorted(maps.Keys(r.topics)) {
		if r.isStreamsTopic(name) && !r.Contract.Declares(name) {
			continue
		}
		t := r.topics[name]
		rec.App.Topics, rec.App.Declared = append(rec.App.Topics, t.now.topic(name)), append(rec.App.Declared, name)
		if fault := t.whyNot(); fault != "" {
			rec.Faults[name] = fault
		}
		if t.created == nil {
			rec.Doubts[name] = "the app changed the topic without creating it, so only part of its declaration was seen"
		} else if t.raced {
			rec.Races = append(rec.Races, rules.Race{Asked: t.created.topic(name), Ended: r.effective(name)})
		}
	}
}

func (r *recorder) addGroups(rec *rules.Recording) {
	known := slices.Concat(rec.App.Declared, r.Contract.Declared, slices.Collect(maps.Keys(r.seeds)), slices.Collect(maps.Keys(r.standIns)))
	for _, name := range slices.Sorted(maps.Keys(r.groups)) {
		if !r.groups[name].isUsed() {
			continue
		}
		g, declared := r.groups[name].group(name, known), r.Contract.Group(name)
		g.Topics = slices.DeleteFunc(g.Topics, func(topic string) bool {
			return r.isStreamsTopic(topic) && (declared == nil || !slices.Contains(declared.Topics, topic))
		})
		rec.App.Groups = append(rec.App.Groups, g)
		rec.Blind = append(rec.Blind, r.blindTo(name)...)
	}
}

// effective reads a topic from the broker.
func (r *recorder) effective(name string) *contract.Topic {
	s := spec{partitions: len(r.b.PartitionInfos(name)), config: topicconfig.Defaults()}
	if info := r.b.TopicInfo(name); info != nil {
		for key, value := range info.Configs {
			s.config[key] = text(value)
		}
	}
	return s.topic(name)
}

func text(value *string) string {
	if value == nil {
		return ""
	}
	return *value
}
