package plan

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/phrase"
	"github.com/topicguard/topicguard/internal/topicconfig"
	"github.com/topicguard/topicguard/internal/units"
)

// A change is the steps on one topic, with what the topic is before them.
type change struct {
	declared *contract.Topic
	seen     *cluster.Topic
	steps    []Step
}

func byTopic(c *contract.Contract, s *cluster.Snapshot, steps []Step) iter.Seq[change] {
	return func(yield func(change) bool) {
		for len(steps) > 0 {
			name, n := steps[0].Topic, 1
			for n < len(steps) && steps[n].Topic == name {
				n++
			}
			if !yield(change{c.Topic(name), s.Topic(name), steps[:n]}) {
				return
			}
			steps = steps[n:]
		}
	}
}

// ToMeasure returns the topics whose steps would be risky if they held records,
// each with the retention.ms that it would have; negative for none.
func ToMeasure(c *contract.Contract, s *cluster.Snapshot, steps []Step) map[string]int64 {
	topics := map[string]int64{}
	for ch := range byTopic(c, s, steps) {
		if ch.remaps() || len(ch.losses(cluster.Data{}, time.Time{})) > 0 {
			topics[ch.declared.Name] = ch.limit(topicconfig.Retention)
		}
	}
	return topics
}

// Hold marks the risky steps, and holds those whose risk is not allowed. A
// topic without an entry in data may hold anything.
func Hold(c *contract.Contract, s *cluster.Snapshot, steps []Step, data map[string]cluster.Data, allow []Risk, now time.Time) {
	for ch := range byTopic(c, s, steps) {
		d := data[ch.declared.Name]
		if d.Records.Known && d.Records.Value == 0 {
			continue
		}
		losses, remaps := ch.losses(d, now), ch.remaps()
		for i := range ch.steps {
			step := &ch.steps[i]
			switch {
			// All of a topic's keys wait together: half of a declaration was never reviewed.
			case step.Action == Set && len(losses) > 0:
				step.Risk, step.Reason = DataLoss, holds(d)+"; "+strings.Join(losses, "; ")
			case step.Action == Grow && remaps:
				step.Risk, step.Reason = KeyRemap, holds(d)+"; growth sends keys of a compacted topic to other partitions, where their tombstones miss the old values"
			}
			step.Held = step.Risk != "" && !slices.Contains(allow, step.Risk)
		}
	}
}

func holds(d cluster.Data) string {
	if !d.Records.Known {
		return fmt.Sprintf("the topic may hold records (%s)", cmp.Or(d.Records.Why, "it could not be measured"))
	}
	return "the topic holds up to " + phrase.Count(d.Records.Value, "record")
}

// set returns the step that gives a key another value, or nil.
func (ch change) set(key string) *Step {
	if i := slices.IndexFunc(ch.steps, func(s Step) bool { return s.Action == Set && s.Key == key && !s.Pin }); i >= 0 {
		return &ch.steps[i]
	}
	return nil
}

// after returns a key's value once the steps are taken.
func (ch change) after(key string) cluster.Fact[string] {
	if step := ch.set(key); step != nil {
		return cluster.Known(step.To)
	}
	return ch.seen.Value(key)
}

// limit returns a retention key's value once the steps are taken; negative where it does not bind.
func (ch change) limit(key string) int64 {
	policy := ch.after(topicconfig.CleanupPolicy)
	if n, ok := topicconfig.Int(ch.after(key).Value); ok && (!policy.Known || topicconfig.Deletes(policy.Value)) {
		return n
	}
	return -1
}

// falls reports whether a step lowers a limit, or may. A negative limit is none.
func (ch change) falls(key string) bool {
	step := ch.set(key)
	if step == nil {
		return false
	}
	from, known := topicconfig.Int(step.From)
	to, _ := topicconfig.Int(step.To)
	return to >= 0 && (!known || from < 0 || to < from)
}

func (ch change) remaps() bool {
	if !slices.ContainsFunc(ch.steps, func(s Step) bool { return s.Action == Grow }) {
		return false
	}
	now := ch.seen.Value(topicconfig.CleanupPolicy)
	declared, _ := ch.declared.Value(topicconfig.CleanupPolicy)
	return !now.Known || topicconfig.Compacts(now.Value) || topicconfig.Compacts(declared) || ch.declared.State != nil
}

// losses says what the steps could destroy.
func (ch change) losses(d cluster.Data, now time.Time) []string {
	var losses []string
	policy := ch.set(topicconfig.CleanupPolicy)
	if policy != nil {
		losses = append(losses, fmt.Sprintf("cleanup.policy changes from %s to %s, which changes what the broker removes", cmp.Or(policy.From, "empty"), policy.To))
	}
	if ch.falls(topicconfig.DeleteRetention) {
		losses = append(losses, "delete.retention.ms falls, so a slow reader may miss deletes")
	}
	if remote := ch.set(topicconfig.RemoteStorage); remote != nil && remote.From == "true" {
		losses = append(losses, "turning remote storage off deletes the remote segments")
	}
	// A new policy can wake a retention that did not bind before.
	if ms := ch.limit(topicconfig.Retention); ms >= 0 && (policy != nil || ch.falls(topicconfig.Retention)) {
		losses = append(losses, lostToAge(d, ms, now)...)
	}
	if bytes := ch.limit(topicconfig.RetentionBytes); bytes >= 0 && (policy != nil || ch.falls(topicconfig.RetentionBytes)) {
		if ch.seen.Value(topicconfig.RemoteStorage).Value == "true" {
			d.Bytes = cluster.Unknown[[]int64]("brokers do not report the size of remote segments")
		}
		losses = append(losses, lostToSize(d, bytes)...)
	}
	return losses
}

func lostToAge(d cluster.Data, ms int64, now time.Time) []string {
	switch {
	case !d.Expired.Known:
		return []string{"whatever is older than " + units.Duration(ms) + " would go"}
	case d.Expired.Value == 0:
		return nil
	}
	loss := fmt.Sprintf("up to %s older than %s would go", phrase.Count(d.Expired.Value, "record"), units.Duration(ms))
	if !d.Oldest.IsZero() {
		loss += fmt.Sprintf(" (the oldest is %s old)", units.RoughDuration(now.Sub(d.Oldest).Milliseconds()))
	}
	return []string{loss}
}

func lostToSize(d cluster.Data, limit int64) []string {
	if !d.Bytes.Known {
		return []string{fmt.Sprintf("whatever a partition has beyond %s would go (its size is not known: %s)", units.Size(limit), cmp.Or(d.Bytes.Why, "not measured"))}
	}
	var excess int64
	for _, size := range d.Bytes.Value {
		excess += max(0, size-limit)
	}
	if excess == 0 {
		return nil
	}
	return []string{fmt.Sprintf("up to %s would go, to bring each partition down to %s", units.RoughSize(excess), units.Size(limit))}
}
