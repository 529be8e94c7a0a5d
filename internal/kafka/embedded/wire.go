package embedded

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Tap sees one connection's requests before the broker does, and may change
// them. It returns nil, or a function that changes the response.
//
// kfake's own hooks can neither tell connections apart nor see a response.
type Tap func(kmsg.Request) func(kmsg.Response)

// Tap gives each later connection a tap of its own. ApiVersions passes it by, and it cannot change a Produce or a Fetch.
func (b *Broker) Tap(newTap func() Tap) { b.newTap.Store(&newTap) }

type listener struct {
	net.Listener
	b *Broker
}

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	<-l.b.ready
	taps := []Tap{l.b.anyReplicas}
	if newTap := l.b.newTap.Load(); newTap != nil {
		taps = slices.Insert(taps, 0, (*newTap)())
	}
	return &conn{Conn: c, taps: taps, seesData: len(taps) > 1}, nil
}

type conn struct {
	net.Conn
	taps     []Tap
	seesData bool // a tap wants Produce and Fetch, which are costly to parse
	unread   []byte
	pending  sync.Map // correlation id to exchange
}

// An exchange is a request whose response is to be changed.
type exchange struct {
	req   kmsg.Request
	edits []func(kmsg.Response)
}

// maxRequest is Kafka's socket.request.max.bytes. A TLS or HTTP greeting reads as a larger size.
const maxRequest = 100 << 20

var errNotKafka = errors.New("not a Kafka request")

func (c *conn) Read(p []byte) (n int, err error) {
	if len(c.unread) == 0 {
		if c.unread, err = c.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// next reads one request, and returns it as the taps left it.
func (c *conn) next() ([]byte, error) {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(c.Conn, frame); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(frame)
	if size > maxRequest {
		return nil, errNotKafka
	}
	frame = append(frame, make([]byte, size)...)
	if _, err := io.ReadFull(c.Conn, frame[4:]); err != nil {
		return nil, err
	}
	return c.tapped(frame)
}

func (c *conn) tapped(frame []byte) ([]byte, error) {
	r := kbin.Reader{Src: frame[4:]}
	key, version, id, _ := kmsg.Key(r.Int16()), r.Int16(), r.Int32(), r.NullableString()
	req, isData := key.Request(), key == kmsg.Produce || key == kmsg.Fetch
	switch {
	case req == nil || !r.Ok(): // kfake would panic
		return nil, errNotKafka
	case key == kmsg.ApiVersions, isData && !c.seesData:
		return frame, nil
	}
	if req.SetVersion(version); req.IsFlexible() {
		kmsg.SkipTags(&r)
	}
	if err := req.ReadFrom(r.Src); err != nil {
		return nil, err
	}
	x := exchange{req: req}
	for _, tap := range c.taps {
		if edit := tap(req); edit != nil {
			x.edits = append(x.edits, edit)
		}
	}
	if isData {
		return frame, nil
	}
	if x.edits != nil {
		c.pending.Store(id, x)
	}
	return reframe(frame[:len(frame)-len(r.Src)], req.AppendTo), nil
}

// Write relies on kfake writing each response whole.
func (c *conn) Write(frame []byte) (int, error) {
	stored, ok := c.pending.LoadAndDelete(int32(binary.BigEndian.Uint32(frame[4:])))
	if !ok {
		return c.Conn.Write(frame)
	}
	x := stored.(exchange)
	resp, header := x.req.ResponseKind(), 8
	if resp.IsFlexible() {
		header++ // its empty tags
	}
	if err := resp.ReadFrom(frame[header:]); err != nil {
		return 0, err
	}
	for _, edit := range slices.Backward(x.edits) {
		edit(resp)
	}
	_, err := c.Conn.Write(reframe(frame[:header], resp.AppendTo))
	return len(frame), err
}

func reframe(header []byte, appendBody func([]byte) []byte) []byte {
	frame := appendBody(slices.Clone(header))
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}
