package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

const (
	leaderRate       = "leader.replication.throttled.rate"
	followerRate     = "follower.replication.throttled.rate"
	leaderReplicas   = "leader.replication.throttled.replicas"
	followerReplicas = "follower.replication.throttled.replicas"
)

// values has some settings. A nil one is not set.
type values map[string]*string

func (v values) split() (set map[string]string, unset []string) {
	set = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(v)) {
		if v[key] == nil {
			unset = append(unset, key)
		} else {
			set[key] = *v[key]
		}
	}
	return set, unset
}

func valuesOf(settings map[string]string, keys ...string) values {
	v := values{}
	for _, key := range keys {
		if v[key] = nil; settings[key] != "" {
			v[key] = new(settings[key])
		}
	}
	return v
}

// earlier has the settings from before the run. Each is read once, since a later reading could still show the run's own.
type earlier struct {
	k       *kafka.Client
	brokers map[int32]values
	topics  map[string]values
}

func (e earlier) learn(b *batch) {
	maps.Copy(e.brokers, b.BrokersHad)
	e.topics[b.Topic] = maps.Clone(b.TopicHad)
	delete(e.topics[b.Topic], topicconfig.MinInSync) // apply may give it another value before the next batch
}

func (e earlier) ofBrokers(ctx context.Context, ids []int32) (map[int32]values, error) {
	overrides, err := e.k.BrokerOverrides(ctx, slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return e.brokers[id] != nil }))
	for id, settings := range overrides {
		e.brokers[id] = valuesOf(settings, leaderRate, followerRate)
	}
	had := map[int32]values{}
	for _, id := range ids {
		had[id] = e.brokers[id]
	}
	return had, err
}

func (e earlier) ofTopic(name string, seen *cluster.Topic, key string) *string {
	if e.topics[name] == nil {
		e.topics[name] = values{}
	}
	if _, read := e.topics[name][key]; !read {
		if e.topics[name][key] = nil; seen.IsSet(key).Value {
			e.topics[name][key] = new(seen.Value(key).Value)
		}
	}
	return e.topics[name][key]
}

// prepare returns the batch for some moves, and the settings that the topic has while it runs.
func (m *Mover) prepare(ctx context.Context, topic string, v view, moves []plan.Move) (b *batch, changes map[string]string, err error) {
	if !v.topic.Overrides.Whole {
		return nil, nil, Stopped{v.topic.WhyNoOverrides(), runAgain}
	}
	b, changes = &batch{Topic: topic, TopicID: v.topic.ID, Replicas: map[int32][]int32{}, TopicHad: values{}}, map[string]string{}
	throttled, brokers, fewest := map[string][]string{}, []int32(nil), 0
	for _, move := range moves {
		if b.Replicas[move.Partition] = move.To; len(move.Added()) == 0 {
			continue
		}
		for key, ids := range map[string][]int32{leaderReplicas: move.From, followerReplicas: move.Added()} {
			for _, id := range ids {
				throttled[key] = append(throttled[key], fmt.Sprintf("%d:%d", move.Partition, id))
			}
		}
		brokers, fewest = append(brokers, move.To...), min(cmp.Or(fewest, len(move.From)), len(move.From))
	}
	for key, replicas := range throttled {
		had := m.earlier.ofTopic(topic, v.topic, key)
		if had != nil && strings.TrimSpace(*had) == "*" {
			continue
		}
		if had != nil && *had != "" {
			replicas = append(replicas, strings.Split(*had, ",")...)
		}
		b.TopicHad[key], changes[key] = had, strings.Join(slices.Compact(slices.Sorted(slices.Values(replicas))), ",")
	}
	// Kafka asks for min.insync.replicas or all replicas, whichever is fewer. It counts a new one at once, long before that is in sync.
	if least, _ := topicconfig.Int(v.topic.Value(topicconfig.MinInSync).Value); fewest > 0 && least > int64(fewest) {
		b.TopicHad[topicconfig.MinInSync] = m.earlier.ofTopic(topic, v.topic, topicconfig.MinInSync)
		b.MinInSync = strconv.Itoa(fewest)
		changes[topicconfig.MinInSync] = b.MinInSync
	}
	b.BrokersHad, err = m.earlier.ofBrokers(ctx, slices.Compact(slices.Sorted(slices.Values(brokers))))
	return b, changes, err
}

func (m *Mover) throttle(ctx context.Context, b *batch, changes map[string]string) error {
	if err := m.limitBrokers(ctx, b); err != nil {
		return err
	}
	return m.setTopic(ctx, b.Topic, changes, nil)
}

func (m *Mover) limitBrokers(ctx context.Context, b *batch) error {
	rate := strconv.FormatInt(m.o.Throttle, 10)
	for _, id := range slices.Sorted(maps.Keys(b.BrokersHad)) {
		if err := m.setBroker(ctx, id, values{leaderRate: &rate, followerRate: &rate}); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mover) setBroker(ctx context.Context, id int32, v values) error {
	set, unset := v.split()
	err := m.k.SetBroker(ctx, id, set, unset)
	if err != nil && kafka.Transient(err) {
		return Stopped{fmt.Sprintf("broker %d does not answer: %s", id, kafka.Explain(err)), "Bring that broker back. " + runAgain}
	}
	return err
}

// setTopic returns once the change is read back.
func (m *Mover) setTopic(ctx context.Context, topic string, set map[string]string, unset []string) (err error) {
	names := []string{topic}
	for pause, deadline := retry.Between(50*time.Millisecond, time.Second), time.Now().Add(m.k.Timeout); ; {
		seen := m.k.Read(ctx, cluster.Query{Topics: names, Configs: names}).Topic(topic)
		differs := !seen.Overrides.Whole || slices.ContainsFunc(unset, func(key string) bool { return seen.IsSet(key).Value })
		for key, value := range set {
			differs = differs || !seen.IsSet(key).Value || !topicconfig.Equal(key, seen.Value(key).Value, value)
		}
		if !differs {
			return nil
		}
		if err = m.k.Set(ctx, []kafka.Change{{Topic: topic, Config: set, Unset: unset}}, false)[topic]; err != nil && !kafka.Transient(err) {
			return err
		}
		if !pause.WaitUntil(ctx, deadline) {
			return cmp.Or(err, context.DeadlineExceeded)
		}
	}
}

// restore puts back what a batch has changed, and then marks it as done.
func (m *Mover) restore(ctx context.Context, b *batch) (err error) {
	names := []string{b.Topic}
	seen, had := m.k.Read(ctx, cluster.Query{Topics: names, Configs: names}).Topic(b.Topic), maps.Clone(b.TopicHad)
	if now := seen.Value(topicconfig.MinInSync); now.Known && now.Value != b.MinInSync {
		delete(had, topicconfig.MinInSync) // somebody has set it since
	}
	if remade := seen.Present() && seen.ID != b.TopicID; !seen.Absent() && !remade {
		set, unset := had.split()
		err = m.setTopic(ctx, b.Topic, set, unset)
	}
	for _, id := range slices.Sorted(maps.Keys(b.BrokersHad)) {
		err = cmp.Or(err, m.restoreBroker(ctx, id, b.BrokersHad[id]))
	}
	if errors.As(err, new(Stopped)) {
		return err
	}
	if err != nil {
		return Stopped{"putting the earlier throttles back: " + kafka.Explain(err), runAgain}
	}
	return m.journal.write(ctx, nil)
}

// restoreBroker takes a denial for success where nothing differs: those credentials never set the throttle either.
func (m *Mover) restoreBroker(ctx context.Context, id int32, had values) error {
	err := m.setBroker(ctx, id, had)
	if !kafka.Denied(err) {
		return err
	}
	now, unread := m.k.BrokerOverrides(ctx, []int32{id})
	if unread == nil && reflect.DeepEqual(valuesOf(now[id], leaderRate, followerRate), had) {
		return nil
	}
	return err
}
