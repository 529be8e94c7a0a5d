package test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/check/plan"
)

var shopConfig = map[string]string{
	"cleanup.policy": "delete", "retention.ms": "604800000", "retention.bytes": "8388608", "segment.bytes": "4194304",
	"segment.ms": "86400000", "message.timestamp.type": "CreateTime", "message.timestamp.before.max.ms": "777600000",
}

const shopProfile = `
profiles:
  business:
    partitions: 3
    replicas: 1
    config:
      cleanup.policy: delete
      retention.ms: 7d
      retention.bytes: 8MiB
      segment.bytes: 4MiB
      segment.ms: 1d
      message.timestamp.type: CreateTime
      message.timestamp.before.max.ms: 9d
topics:
`

// shop declares n topics with seven configs each.
func (w *world) shop(stem string, n int) []string {
	var text strings.Builder
	var topics []string
	for i := range n {
		topics = append(topics, w.name(fmt.Sprintf("@%s.%d", stem, i)))
		fmt.Fprintf(&text, "  %s: {profile: business}\n", topics[i])
	}
	w.contract(cmp.Or(w.profile, shopProfile) + text.String())
	return topics
}

func (w *world) shopIsRight(topics []string) {
	w.Helper()
	for _, t := range w.describe(false, topics...) {
		if set := w.overrides(*t.Topic); len(t.Partitions) != 3 || !maps.Equal(set, shopConfig) {
			w.Fatalf("%s has %d partitions and %v", *t.Topic, len(t.Partitions), set)
		}
	}
}

func racesLost(r result) (n int) {
	for _, step := range r.Steps {
		if step.Status == plan.LostRace {
			n++
		}
	}
	return n
}

func TestApplyLosesEveryRaceAndStillConverges(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		topics, raced := w.shop("t", 30), 0
		var once sync.Once
		r := w.run("apply --yes", tap(func(key kmsg.Key, _ []byte) error {
			if key == kmsg.CreateTopics {
				once.Do(func() {
					w.describe(true, topics...)
					for _, topic := range topics {
						w.eventually("the topic is auto-created", func() bool { return w.partitions(topic) == 1 })
						if len(w.overrides(topic)) == 0 {
							raced++
						}
					}
				})
			}
			return nil
		}).option())
		if raced != 30 {
			w.Fatalf("the race was forced on %d topics only", raced)
		}
		if lost := racesLost(r.exits(0)); lost != 30 {
			w.Errorf("apply owned up to %d lost races: %s", lost, r)
		}
		w.shopIsRight(topics)
		w.run("apply").exits(0).takes()
	})
}

func TestApplyAgainstFreelyRacingConsumers(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		random, rounds, lost := rand.New(rand.NewPCG(1, 2)), sized(10, 100), 0
		for round := range rounds {
			topics := w.shop(fmt.Sprint("r", round), 30)
			var racers sync.WaitGroup
			consumers := make([]*kgo.Client, 6)
			for i := range consumers {
				delay := time.Duration(random.IntN(12_000)) * time.Microsecond
				racers.Go(func() {
					time.Sleep(delay)
					consumers[i] = w.client(kgo.AllowAutoTopicCreation(), kgo.ConsumeTopics(topics[i*5:][:5]...),
						kgo.ConsumerGroup(w.name(fmt.Sprint("@g", i))), kgo.HeartbeatInterval(100*time.Millisecond))
				})
			}
			time.Sleep(3 * time.Millisecond)
			lost += racesLost(w.run("apply --yes").exits(0))
			racers.Wait()
			w.shopIsRight(topics)
			for _, cl := range consumers {
				racers.Go(cl.Close)
			}
			racers.Wait()
			w.deleteTopics()
		}
		w.Logf("%d rounds, %d of %d creates lost the race, no topic wrong", rounds, lost, rounds*30)
	})
}

func TestSeveralAppliesAtOnce(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		topics := w.shop("t", 30)
		for _, topic := range topics[:10] {
			w.create(topic, 1)
		}
		results := make([]result, 5)
		var applies sync.WaitGroup
		for i := range results {
			applies.Go(func() { results[i] = w.run("apply --yes") })
		}
		applies.Wait()
		for _, r := range results {
			r.exits(0)
		}
		w.shopIsRight(topics)
	})
}

func TestApplyKilledAtEachRequestConverges(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		for last := 1; ; last++ {
			topics := w.shop(fmt.Sprint("k", last), 3)
			w.create(topics[0], 1, "retention.ms=1000")
			ctx, kill := context.WithCancel(w.Context())
			var mu sync.Mutex
			sent := 0
			r := w.runArgs(ctx, []kgo.Opt{tap(func(key kmsg.Key, _ []byte) error {
				mu.Lock()
				defer mu.Unlock()
				if key != kmsg.ApiVersions {
					if sent++; sent == last {
						kill() // the request still goes out, and its answer is never read
					}
				}
				return nil
			}).option()}, "apply", "--yes")
			kill()
			w.run("apply --yes").exits(0)
			w.shopIsRight(topics)
			if sent < last {
				r.exits(0)
				return
			}
			r.exits(130)
		}
	})
}
