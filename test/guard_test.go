//go:build unix

package test

import (
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/report"
)

func (w *world) guarded(flags string, meanwhile func(), opts ...kgo.Opt) result {
	w.Helper()
	return w.during("guard --interval 100ms "+flags, meanwhile, opts...)
}

// during runs a wrapper whose command lasts as long as meanwhile does.
func (w *world) during(line string, meanwhile func(), opts ...kgo.Opt) result {
	w.Helper()
	done := make(chan result, 1)
	go func() {
		done <- w.wrap(words(line), "touch started; until [ -e finish ]; do sleep 0.02; done; rm started finish", opts...)
	}()
	w.eventually("the command has started", func() bool { return w.has("started") || len(done) > 0 })
	meanwhile()
	w.write("finish", "")
	return <-done
}

func (r result) span(text string) report.Span {
	r.w.Helper()
	i := slices.IndexFunc(r.Timeline, func(s report.Span) bool { return strings.Contains(string(s.Level)+" "+s.What(), r.w.name(text)) })
	if i < 0 {
		r.w.Fatalf("no %q in the timeline: %s", text, r)
	}
	return r.Timeline[i]
}

const oneGroup = "topics: {\"@t\": {config: {segment.ms: 1d}}}\ngroups: {\"@g\": {topics: [\"@t\"]}}"

func TestGuardTimesAConsumersAbsence(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 2, "segment.ms=86400000")
		w.contract(oneGroup)
		w.wrap(words("guard"), "touch started").exits(1).finds("error group/missing @g").says("not started")
		if w.has("started") {
			w.Fatal("the command was started")
		}
		consumer := w.join("@g", "@t", kgo.ClientID("first"))
		restart := func(pause time.Duration) func() {
			return func() {
				consumer.Close()
				time.Sleep(pause)
				consumer = w.join("@g", "@t", kgo.ClientID("second"))
			}
		}
		r := w.guarded("--grace 1m", restart(time.Second)).exits(0).says("first", "second", "Lag at the end: @g 0")
		r.span("info group/unassigned")

		r = w.guarded("--grace 500ms", restart(1500*time.Millisecond)).exits(1).finds("error group/unassigned @g @t [0 1]")
		if s := r.span("error group/unassigned: group @g"); s.Ongoing || s.Seconds < 0.5 {
			w.Errorf("%+v", s)
		}
		w.run("check").exits(0)

		// One that is gone at the end is not excused by the command's ending.
		w.guarded("--grace 500ms", consumer.Close).exits(1).says("[to the end]")
	})
}

func TestGuardRemembersWhatHealed(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1, "segment.ms=86400000")
		w.contract(`topics: {"@t": {config: {segment.ms: 1d}}}`)
		var reads atomic.Int64
		var cut atomic.Bool
		watcher := tap(func(key kmsg.Key, _ []byte) error {
			if key == kmsg.DescribeConfigs {
				reads.Add(1)
			}
			if cut.Load() {
				return io.ErrClosedPipe
			}
			return nil
		}).option()
		w.guarded("", func() {
			w.alter("@t", "segment.ms=5")
			before := reads.Load()
			w.eventually("guard has looked", func() bool { return reads.Load() > before+3 })
			w.alter("@t", "segment.ms=86400000")
		}, watcher).exits(1).finds("error config/drift @t segment.ms").says("into the run")

		// The second outage ends within --timeout, so no read fails.
		for flags, outage := range map[string]time.Duration{"--timeout 200ms": time.Second, "--timeout 1m": 3500 * time.Millisecond} {
			w.guarded(flags, func() { cut.Store(true); time.Sleep(outage); cut.Store(false) }, watcher).exits(3).span("unknown")
		}
		w.wrap(words("guard"), "exit 5").exits(5)
		w.guarded("--interval 1h", func() {
			w.deleteTopics()
			w.eventually("the topic is gone", func() bool { return w.partitions("@t") == 0 })
			w.create("@t", 1, "segment.ms=86400000")
		}).exits(1).says("deleted and created again")
	})
}

func TestAConsumerThatHoldsAndDoesNothingIsStalled(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(2)
		w.contract(`groups: {"@g": {topics: ["@s"]}}`)
		w.must(w.begin("1", "a=1").EndTransaction(w.Context(), kgo.TryCommit))
		consumer := w.join("@g", "@s")
		w.must(consumer.CommitRecords(w.Context(), consumer.PollFetches(w.Context()).Records()...))
		idle := func() { time.Sleep(1500 * time.Millisecond) }
		// The commit is one short of the end, and only a marker lies between.
		w.guarded("--grace 300ms", idle).exits(0).says("Lag at the end: @g 1")
		w.guarded("--grace 300ms", func() { w.put("b=1"); idle() }).exits(1).finds("error group/stalled @g @s [0]")
		// Neither its absences nor its stays are as long as the grace.
		w.guarded("--grace 1500ms", func() {
			for began := time.Now(); time.Since(began) < 4500*time.Millisecond; consumer = w.join("@g", "@s") {
				consumer.Close()
				time.Sleep(300 * time.Millisecond)
			}
		}).exits(1).says("group/stalled")
	})
}

func TestAStallThatCannotBeLookedIntoIsUnknown(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.contract(`groups: {"@g": {topics: ["@s"]}}`)
	w.join("@g", "@s")
	w.deny(kmsg.Fetch, kerr.TopicAuthorizationFailed)
	w.guarded("--grace 200ms", func() { w.put("a=1") }).exits(3).says("looking for waiting records")
}
