package test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/drill"
	"github.com/topicguard/topicguard/internal/finding"
)

func TestATopicThatIsLostWhileTheSourceIsReadIsUnknown(t *testing.T) {
	deleted := func(w *world) {
		w.deleteTopics()
		w.eventually("the topic is gone", func() bool { return w.partitions("@s") == 0 })
	}
	for name, c := range map[string]struct {
		lose func(*world)
		says string
	}{
		"deleted":    {deleted, "deleted, re-created or truncated"},
		"made again": {func(w *world) { deleted(w); w.stateTopic(1) }, "deleted, re-created or truncated"},
		"trimmed":    {func(w *world) { w.trim(1) }, "removed from the start of the log"},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(w *world) {
				w.stateTopic(1, "cleanup.policy=compact,delete")
				w.put("a=1", "b=1")
				w.rows("db", "a=1", "b=1")
				w.state(plainSource)
				found := w.drillWith(drill.Options{Meter: func(stage string, _ func() (int64, int64)) func() {
					if stage == "reading the source" {
						c.lose(w)
					}
					return func() {}
				}})
				if finding.Decide(found, finding.Error) != finding.Undecided || !strings.Contains(found[0].Message, c.says) {
					w.Errorf("%+v", found)
				}
			})
		})
	}
}

// A change gives the nth state of a busy key: its row's value, and the value that is published for it.
type change func(n int) (row, published int)

// keepChanging updates the row a of t(k, v, n) and publishes each update, from the version first until stop is called.
func (w *world) keepChanging(db *sql.DB, next change, first int) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	cl := w.client(kgo.ProducerLinger(0))
	step := func(n int) {
		row, published := next(n)
		if _, err := db.Exec("update t set v = ?, n = ?", row, n); err != nil {
			w.Error(err)
		}
		time.Sleep(5 * time.Millisecond)
		if err := cl.ProduceSync(context.Background(), w.record("@s", fmt.Sprintf(`a={"v":%d,"n":%d}`, published, n))).FirstErr(); err != nil {
			w.Error(err)
		}
	}
	step(first)
	var worker sync.WaitGroup
	worker.Go(func() {
		for n := first + 1; ctx.Err() == nil; n++ {
			step(n)
		}
	})
	stop = func() { cancel(); worker.Wait() }
	w.Cleanup(stop)
	return stop
}

func (w *world) busyKey(next change) (stop func()) {
	w.stateTopic(1)
	return w.keepChanging(w.sqlite("db", "create table t (k text, v, n)", "insert into t values ('a', 0, 0)"), next, 1)
}

const (
	busyUnversioned = "source: {url: 'sqlite:db', table: t, key: k, fields: [v]}"
	busyVersioned   = "value: {version: n}, source: {url: 'sqlite:db', table: t, key: k, fields: [v, n]}"
	busySettle      = "--settle 300ms"
)

func faithful(n int) (row, published int) { return n, n }

func TestABusyKeyWithWrongValuesIsNoPlainPass(t *testing.T) {
	for name, next := range map[string]change{
		"the previous value": func(n int) (int, int) { return n, n - 1 },
		"an inverted flag":   func(n int) (int, int) { return n % 2, 1 - n%2 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := fakeWorld(t)
			w.busyKey(next)
			w.state(busyUnversioned)
			w.drill(busySettle).causes("warning drill/different seen-in-passing 1").says(`"seen_in_passing": 1`)
			for _, state := range []string{busyVersioned, "value: {version: n, ignore: [n]}, " + plainSource} {
				w.state(state)
				w.drill(busySettle).exits(1).causes("error drill/different differs-at-same-version 1")
			}
		})
	}
}
