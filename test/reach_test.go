//go:build unix

package test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/topicguard/topicguard/test/testenv"
)

// relay listens at an address, and hangs up on a caller or passes it on, as a container's published port does.
func (w *world) relay(at, to string, up func() bool) {
	l, err := net.Listen("tcp", at)
	if err != nil {
		w.Error(err)
		return
	}
	w.Cleanup(func() { _ = l.Close() })
	go func() {
		for in, err := l.Accept(); err == nil; in, err = l.Accept() {
			out, err := net.Dial("tcp", to)
			if err != nil {
				_ = in.Close()
				continue
			}
			if !up() {
				_, _ = in.Close(), out.Close()
				continue
			}
			go func() { _, _ = io.Copy(in, out); _ = in.Close() }()
			go func() { _, _ = io.Copy(out, in); _ = out.Close() }()
		}
	}()
}

// farCluster starts brokers that advertise addresses at which nothing listens. The world's is the first one's real address.
func farCluster(t *testing.T, brokers int) (w *world, advertised, reachable []string) {
	configs := kfake.BrokerConfigs(map[string]string{"auto.create.topics.enable": "false"})
	c := kfake.MustCluster(kfake.NumBrokers(brokers), kfake.SeedTopics(1, "t"), configs, kfake.ListenFn(func(string, string) (net.Listener, error) {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		advertised, reachable = append(advertised, testenv.FreeAddr()), append(reachable, l.Addr().String())
		return advertising{l, advertised[len(advertised)-1]}, nil
	}))
	t.Cleanup(c.Close)
	return newWorld(t, reachable[0]), advertised, reachable
}

func TestAnUnreachableAdvertisedAddressIsNamedWithoutAWait(t *testing.T) {
	sideBySide(t)
	for line, exit := range map[string]int{"check": 3, "apply --yes": 1, "plan": 0, "drill t": 3, "check --topic t --only topic/missing,config/drift": 0} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			w, _, _ := farCluster(t, 5)
			w.contract("topics: {t: {state: {}}}\ngroups: {g: {topics: [t]}}")
			if strings.HasPrefix(line, "apply") || line == "plan" {
				w.contract("topics: {absent: {}}")
			}
			w.within(func(ctx context.Context) {
				r := w.runArgs(ctx, nil, words(line+" --timeout 1h --skip state")...)
				if r.exits(exit); exit != 0 || line == "plan" {
					r.says("a broker advertises 127.0.0.1:", "--broker-map")
				}
			})
		})
	}
}

func TestWithTLSNothingIsSentInPlaintext(t *testing.T) {
	sideBySide(t)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	w := newWorld(t, testenv.FreeAddr())
	w.must(err)
	var calls, plain atomic.Int64
	done := make(chan struct{})
	go func() {
		defer close(done)
		const handshake = 0x16
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			first := []byte{handshake}
			if _, _ = conn.Read(first); first[0] != handshake {
				plain.Add(1)
			}
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	w.contract("topics: {t: {}}")
	addr := l.Addr().String()
	w.run("check --timeout 3s -X security.protocol=SSL -b "+addr).exits(3).says("waiting: "+addr+" hung up on TLS", "could not be reached: "+addr+" hung up on TLS")
	w.must(l.Close())
	if <-done; calls.Load() == 0 || plain.Load() > 0 {
		t.Errorf("%d of %d connections were not TLS", plain.Load(), calls.Load())
	}
}

func TestABrokerThatComesLateIsWaitedFor(t *testing.T) {
	sideBySide(t)
	const late = 4500 * time.Millisecond // longer than a wrong address is given
	always := func() bool { return true }
	t.Run("behind a proxy", func(t *testing.T) {
		t.Parallel()
		w, proxy := fakeWorld(t), testenv.FreeAddr()
		w.contract("topics: {t: {}}")
		var calls atomic.Int64
		w.relay(proxy, w.addr, func() bool { return calls.Add(1) > 20 })
		w.run("apply --yes -b " + proxy).exits(0)
	})
	t.Run("one of two", func(t *testing.T) {
		t.Parallel()
		w, advertised, reachable := farCluster(t, 2)
		w.contract("topics: {t: {}}")
		w.relay(advertised[0], reachable[0], always)
		time.AfterFunc(late, func() { w.relay(advertised[1], reachable[1], always) })
		w.run("check --only cluster/auto-create --fail-on warning").exits(0)
	})
	for _, line := range []string{"apply --yes", "check --only group"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			w, advertised, reachable := farCluster(t, 1)
			w.contract("topics: {t: {}, u: {}}\ngroups: {g: {topics: [t], expect: optional}}")
			time.AfterFunc(late, func() { w.relay(advertised[0], reachable[0], always) })
			if r := w.run(line + " --wait 1m").exits(0); strings.HasPrefix(line, "apply") {
				r.says("waiting: a broker advertises " + advertised[0])
			}
		})
	}
}
