package sim

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/cli"
	"github.com/topicguard/topicguard/internal/report"
)

// A result is how a command ended.
type result struct {
	exit           int
	stdout, stderr string
	report.Report
	// struck says whether the command lasted until its event.
	struck, killed bool
}

func (r result) outcome() outcome {
	if r.killed {
		return killed
	}
	return map[int]outcome{0: passed, 1: failed, 2: refused, 3: unknown}[r.exit]
}

// String has the findings that decide the verdict, and what was said on the way.
func (r result) String() string {
	text := fmt.Sprintf("exit %d", r.exit)
	for _, f := range r.Findings {
		text += fmt.Sprintf("\n    %s %s %s %s: %s", f.Level, f.Rule, f.Subject(), f.Key, f.Message)
	}
	if r.Repair != nil {
		text += fmt.Sprintf("\n    %+v", *r.Repair)
	}
	return text + "\n" + r.stderr
}

// run runs a command line, split at spaces, with nothing in its way.
func (w *world) run(line string) result { return w.runDuring(line, nil) }

// runDuring runs a command line, and lets an event strike in the middle. The event may be nil.
func (w *world) runDuring(line string, e *event) result {
	w.note("run %s", line)
	p := w.startProcess(e)
	var stdout, stderr bytes.Buffer
	r := result{}
	r.exit = cli.Run(p.ctx, cli.System{
		Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return w.env[name] },
		Network: p.dial,
	}, strings.Fields(line)...)
	r.struck, r.killed = p.end()
	r.stdout, r.stderr = stdout.String(), stderr.String()
	if strings.HasPrefix(r.stdout, "{") {
		w.must(json.Unmarshal(stdout.Bytes(), &r.Report))
	}
	w.note("%s", r)
	return r
}

// A process is one run of topicguard, as a command or a library. Its requests are counted, to time its event.
type process struct {
	w     *world
	event *event
	ctx   context.Context
	stop  context.CancelFunc

	struck, dead atomic.Bool
	restore      func() // puts the folder back as it was at the kill
	undo         func() // ends what the event started
}

// startProcess is for the library too: give its client kgo.Dialer(p.dial), pass p.ctx, and call p.end.
func (w *world) startProcess(e *event) *process {
	p := &process{w: w, event: e}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

// kill sends nothing more and keeps nothing that is written from now on, as after SIGKILL.
func (p *process) kill() {
	p.restore = p.w.copyFolder()
	p.dead.Store(true)
	p.stop()
}

func (p *process) end() (struck, killed bool) {
	p.stop()
	for _, cleanUp := range []func(){p.undo, p.restore} {
		if cleanUp != nil {
			cleanUp()
		}
	}
	return p.struck.Load(), p.dead.Load()
}

var errKilled = errors.New("the process was killed")

func (p *process) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if p.dead.Load() {
		return nil, errKilled
	}
	conn, err := p.w.network.DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &countedConn{conn, p}, nil
}

type countedConn struct {
	net.Conn
	p *process
}

// Write relies on franz-go writing each request whole.
func (c *countedConn) Write(request []byte) (int, error) {
	p, key := c.p, kmsg.Key(binary.BigEndian.Uint16(request[4:]))
	for e := p.event; e != nil; e = e.also {
		if !e.counts(key) || e.requests.Add(1) != int64(e.at) {
			continue
		}
		p.w.note("event before a %s request: %s", key.Name(), e.name)
		p.struck.Store(true)
		if e.strike(p); e.cutsConnection {
			return 0, errors.Join(io.ErrClosedPipe, c.Close())
		}
	}
	if p.dead.Load() {
		return 0, errors.Join(errKilled, c.Close())
	}
	return c.Conn.Write(request)
}
