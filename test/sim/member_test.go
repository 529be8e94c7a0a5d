package sim

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A member is a plain read_committed consumer of the group g. It commits what it has handled.
type member struct {
	client *kgo.Client
	stop   context.CancelFunc
	done   sync.WaitGroup
	stuck  atomic.Bool // it keeps its partitions, and handles nothing
	dead   atomic.Bool // it sends nothing more
}

func (s *shop) startMember() {
	s.note("a member starts")
	m := &member{}
	opts := []kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.MetadataMaxAge(time.Hour), kgo.FetchMaxWait(time.Second),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.Dialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := s.network.DialContext(ctx, network, addr)
			return mortalConn{conn, &m.dead}, err
		}),
	}
	if s.commits {
		opts = append(opts, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{"t": s.committed()}))
	} else {
		opts = append(opts, kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit())
	}
	ctx, stop := context.WithCancel(context.Background())
	m.client, m.stop = s.client(opts...), stop
	m.done.Go(func() { s.consume(ctx, m) })
	s.Cleanup(m.close)
	s.member = m
	time.Sleep(5 * time.Second)
}

func (s *shop) committed() map[int32]kgo.Offset {
	commits, _ := s.admin.FetchOffsets(context.Background(), "g") // a new group has none
	offsets := map[int32]kgo.Offset{}
	for p := range int32(s.partitions("t")) {
		offsets[p] = kgo.NewOffset().AtStart()
		if commit, ok := commits.Lookup("t", p); ok {
			offsets[p] = kgo.NewOffset().At(commit.At)
		}
	}
	return offsets
}

func (s *shop) consume(ctx context.Context, m *member) {
	for ctx.Err() == nil {
		records := m.client.PollFetches(ctx).Records()
		if len(records) == 0 || m.stuck.Load() {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		s.mu.Lock()
		for _, r := range records {
			s.got[string(r.Value)] = true
		}
		s.mu.Unlock()
		for ctx.Err() == nil && s.commit(ctx, m, records) != nil {
			time.Sleep(time.Second)
		}
	}
}

func (s *shop) commit(ctx context.Context, m *member, records []*kgo.Record) error {
	if !s.commits {
		return m.client.CommitRecords(ctx, records...)
	}
	var offsets kadm.Offsets
	for _, r := range records {
		offsets.AddOffset("t", r.Partition, r.Offset+1, -1)
	}
	return kadm.NewClient(m.client).CommitAllOffsets(ctx, "g", offsets)
}

func (m *member) close() {
	m.stop()
	m.done.Wait()
	m.client.Close()
}

func (s *shop) stopMember() {
	s.note("the member stops")
	s.member.close()
	s.member = nil
}

// killMember leaves the broker to find out by the session's timeout.
func (s *shop) killMember() {
	s.note("the member is killed")
	s.member.stuck.Store(true)
	s.member.dead.Store(true)
}

type mortalConn struct {
	net.Conn
	dead *atomic.Bool
}

func (c mortalConn) Write(request []byte) (int, error) {
	if c.dead.Load() {
		return 0, errKilled
	}
	return c.Conn.Write(request)
}
