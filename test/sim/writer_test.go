package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard"
)

// A writingService has one client for its life, as a service does, and remembers what the broker acknowledged.
type writingService struct {
	*world
	cl    *kgo.Client
	ctx   context.Context
	store map[string]string
	// unsure has the keys whose last write got no answer.
	unsure map[string]bool
}

func (s *writingService) declare(partitions int) *topicguard.Contract {
	s.contract(fmt.Sprintf("topics: {t: {partitions: %d, config: {cleanup.policy: compact}, state: {}}}", partitions))
	c, err := topicguard.Load(os.DirFS(s.dir), "topicguard.yaml")
	s.must(err)
	return c
}

// work writes keys through the writer, and has another client delete some. It returns the writer's first error.
func (s *writingService) work(writer *topicguard.Writer, prefix string) error {
	other := s.client(kgo.RecordDeliveryTimeout(5 * time.Second))
	defer other.Close()
	for i := range 5 + s.IntN(25) {
		key, value := fmt.Sprint(prefix, s.IntN(10)), fmt.Sprint(i)
		ctx, cancel := context.WithTimeout(s.ctx, 20*time.Second)
		var err error
		switch s.IntN(4) {
		case 0:
			value, err = "", other.ProduceSync(ctx, &kgo.Record{Topic: "t", Key: []byte(key)}).FirstErr()
		case 1:
			value, err = "", writer.Delete(ctx, []byte(key))
		default:
			err = writer.Put(ctx, []byte(key), []byte(value))
		}
		cancel()
		s.note("%s=%q: %v", key, value, err)
		if err != nil {
			s.unsure[key] = true
			return err
		}
		s.store[key] = value
	}
	return nil
}

// isRebuilt fails unless a consumer ends with what was acknowledged, in whatever order it reads the partitions.
func (s *writingService) isRebuilt() {
	want := maps.Clone(s.store)
	maps.DeleteFunc(want, func(key, value string) bool { return value == "" || s.unsure[key] })
	for _, state := range rebuilds(s.read("t")) {
		maps.DeleteFunc(state, func(key, _ string) bool { return s.unsure[key] })
		if !maps.Equal(state, want) {
			s.Fatalf("a consumer can end with %v, and the service has %v", state, want)
		}
	}
}

func newWritingService(w *world, p *process) *writingService {
	cl := w.client(kgo.Dialer(p.dial), kgo.MetadataMinAge(5*time.Second), kgo.RecordDeliveryTimeout(10*time.Second))
	return &writingService{world: w, cl: cl, ctx: p.ctx, store: map[string]string{}, unsure: map[string]bool{}}
}

func TestWriterAcrossGrowth(t *testing.T) {
	simulate(t, 30, func(w *world) outcome {
		before := 1 + w.IntN(2)
		w.create("t", int32(before), "cleanup.policy=compact")
		e := pick(w, nil, w.leadersMoved(), w.requestsFail(), w.connectionCut())
		if e != nil {
			e.within(w, 50)
		}
		p := w.startProcess(e)
		s := newWritingService(w, p)
		err := s.writeAcrossGrowth(before, before+1+w.IntN(3))
		struck, _ := p.end()
		s.isRebuilt()
		if err != nil && !struck {
			w.Fatal("a healthy world failed:", err)
		} else if err != nil {
			return unknown
		}
		return passed
	})
}

// writeAcrossGrowth uses other keys after the growth, since that moves keys whatever writes them.
func (s *writingService) writeAcrossGrowth(before, after int) error {
	writer, err := topicguard.NewWriter(s.ctx, s.cl, s.declare(before), "t")
	if err != nil {
		return err
	}
	if err := s.work(writer, "early"); err != nil {
		return err
	}
	c := s.declare(after)
	if s.oneIn(2) {
		_, err = topicguard.Ensure(s.ctx, s.cl, c, topicguard.Allow("key-remap"))
	} else {
		err = s.grow("t", after)
	}
	if err != nil {
		return err
	}
	if s.oneIn(2) {
		time.Sleep(time.Second) // for which a writer trusts its count
	} else if writer, err = topicguard.NewWriter(s.ctx, s.cl, c, "t"); err != nil {
		return err
	}
	return s.work(writer, "late")
}

func TestWriterAfterTheRaceToCreateItsTopic(t *testing.T) {
	simulate(t, 15, func(w *world) outcome {
		p := w.startProcess(nil)
		defer p.end()
		s := newWritingService(w, p)
		c := s.declare(3)
		partitions, policy := pick[int32](w, 1, 3), pick(w, "delete", "compact")
		w.create("t", partitions, "cleanup.policy="+policy)

		ended := passed
		writer, err := topicguard.NewWriter(s.ctx, s.cl, c, "t")
		if errors.Is(err, topicguard.ErrRefused) && (partitions < 3 || policy == "delete") {
			ended = refused
		} else {
			w.must(err)
			w.must(s.work(writer, "key"))
		}
		// Whatever the writer did, the repair must not be held, and must lose nothing.
		_, err = topicguard.Ensure(s.ctx, s.cl, c)
		w.must(err)
		writer, err = topicguard.NewWriter(s.ctx, s.cl, c, "t")
		w.must(err)
		w.must(s.work(writer, "key"))
		s.isRebuilt()
		return ended
	})
}
