package testenv

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Fate is what a proxy does with a request.
type Fate int

// The fates.
const (
	Pass       Fate = iota
	Cut             // hang up, and do not send it
	LoseAnswer      // send it, and hang up in place of the answer
	Stall           // send neither it nor anything after it, and keep the connection open
)

// A Gate decides the fate of each request. It may take its time.
type Gate func(key kmsg.Key, clientID string) Fate

// Proxy relays Kafka's protocol from a new loopback address to target, until the context ends.
func Proxy(ctx context.Context, target string, gate Gate) (addr string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	context.AfterFunc(ctx, func() { _ = l.Close() })
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go relay(ctx, client, target, gate)
		}
	}()
	return l.Addr().String()
}

func relay(ctx context.Context, client net.Conn, target string, gate Gate) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	var losing atomic.Bool
	go func() {
		defer hangUp()
		for answer := frame(server); answer != nil && !losing.Load(); answer = frame(server) {
			_, _ = client.Write(answer) // the other loop sees the client go
		}
	}()
	for request := frame(client); request != nil; request = frame(client) {
		header := kbin.Reader{Src: request[4:]}
		key, _, _ := kmsg.Key(header.Int16()), header.Int16(), header.Int32()
		switch gate(key, header.String()) {
		case Cut:
			return
		case Stall:
			_, _ = io.Copy(io.Discard, client)
			return
		case LoseAnswer:
			losing.Store(true)
		case Pass:
		}
		_, _ = server.Write(request) // the other loop sees the server go
	}
}

// frame reads one message with its length, or returns nil.
func frame(r io.Reader) []byte {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil
	}
	message := append(length[:], make([]byte, binary.BigEndian.Uint32(length[:]))...)
	if _, err := io.ReadFull(r, message[4:]); err != nil {
		return nil
	}
	return message
}
