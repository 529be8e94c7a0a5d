package kafka

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/kafka/embedded"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait for a timeout
	m.Run()
}

// A stage is a broker, and the edits that are made to its responses.
type stage struct {
	*embedded.Broker
	t     *testing.T
	edits []func(kmsg.Response)
}

// A fault is one way for a broker to answer badly.
type fault func(*stage)

func sound(*stage) {}

func secondBroker(s *stage) {
	_, _, err := s.AddNode(1, 0)
	must(s.t, err)
}

func both(a, b fault) fault { return func(s *stage) { a(s); b(s) } }

// answering edits every response of one kind.
func answering[R kmsg.Response](edit func(R)) fault {
	return func(s *stage) {
		s.edits = append(s.edits, func(resp kmsg.Response) {
			if r, ok := resp.(R); ok {
				edit(r)
			}
		})
	}
}

// describing edits the metadata of each topic.
func describing(edit func(*kmsg.MetadataResponseTopic)) fault {
	return answering(func(r *kmsg.MetadataResponse) {
		for i := range r.Topics {
			edit(&r.Topics[i])
		}
	})
}

// replacedAfter gives the broker another id once it has sent a response of one kind.
func replacedAfter[R kmsg.Response]() fault {
	var replaced atomic.Bool
	return both(answering(func(R) { replaced.Store(true) }), answering(func(r *kmsg.MetadataResponse) {
		if replaced.Load() {
			r.Brokers[0].NodeID = 7
		}
	}))
}

// hangingUp closes the connection on every request of one kind that asks about something.
func hangingUp(key kmsg.Key) fault {
	return func(s *stage) {
		s.ControlKey(key.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			if m, ok := req.(*kmsg.MetadataRequest); ok && m.Topics != nil && len(m.Topics) == 0 {
				return nil, nil, false
			}
			s.KeepControl()
			return nil, errors.New("hung up"), true
		})
	}
}

// faulty returns a client of a broker that has the topic a, with a record in the
// first of its two partitions, and the idle group g, which has committed that record.
func faulty(t *testing.T, f fault) *Client {
	b, err := embedded.Start(0, kfake.SeedTopics(2, "a"))
	must(t, err)
	t.Cleanup(b.Close)
	connect := func() *kgo.Client {
		k, err := kgo.NewClient(Options([]string{b.Addr}, 10*time.Second)...)
		must(t, err)
		t.Cleanup(k.Close)
		return k
	}
	k := connect()
	must(t, k.ProduceSync(t.Context(), &kgo.Record{Topic: "a"}).FirstErr())
	must(t, kadm.NewClient(k).CommitAllOffsets(t.Context(), "g", kadm.Offsets{"a": {0: {Topic: "a", At: 1}}}))
	s := &stage{Broker: b, t: t}
	f(s)
	edit := func(resp kmsg.Response) {
		for _, edit := range s.edits {
			edit(resp)
		}
	}
	b.Tap(func() embedded.Tap { return func(kmsg.Request) func(kmsg.Response) { return edit } })
	return &Client{Kgo: connect(), Timeout: 2 * time.Second}
}

// An outcome is a fault, and a pattern for the whole of what is made of it.
type outcome struct {
	name  string
	fault fault
	want  string
}

func checkOutcomes(t *testing.T, outcomes []outcome, ask func(*testing.T, *Client) any) {
	t.Parallel()
	var all sync.WaitGroup // many only wait for the timeout
	defer all.Wait()
	for _, o := range outcomes {
		all.Go(func() {
			t.Run(o.name, func(t *testing.T) {
				if got := fmt.Sprint(ask(t, faulty(t, o.fault))); !regexp.MustCompile("^(" + o.want + ")$").MatchString(got) {
					t.Errorf("\n got %s\nwant %s", got, o.want)
				}
			})
		})
	}
}

// told is a value, or the reason why there is none.
func told(known bool, value any, why string) string {
	if known {
		return fmt.Sprint(value)
	}
	return "unknown: " + why
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
