// Package testenv starts the real servers that tests run against, on loopback.
package testenv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
)

// A process is a server with its output in a log file.
type process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

func start(cmd *exec.Cmd, log string) (*process, error) {
	out, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, log: log, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // servers end by being killed
		close(p.done)
	}()
	return p, nil
}

// await polls until the server answers, and fails with the end of its log if it never does.
func (p *process) await(ready func(context.Context) error) error {
	deadline := time.After(2 * time.Minute)
	for {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		err := ready(ctx)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-p.done:
		case <-deadline:
			p.stop(os.Kill)
		}
		log, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s did not come up: %w\n%s", p.cmd.Path, err, log[max(0, len(log)-4000):])
	}
}

func (p *process) stop(sig os.Signal) {
	_ = p.cmd.Process.Signal(sig) // it may have ended already
	<-p.done
}

// Servers get ports below those that the system hands out, which a connection could take before the server is up.
const firstPort, portCount = 10_000, 22_000

var (
	portOffset = rand.IntN(portCount)
	portsGiven atomic.Int64
)

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr() string {
	for tries := 1; ; tries++ {
		l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", firstPort+(portOffset+int(portsGiven.Add(1)))%portCount))
		if err == nil {
			_ = l.Close() // nothing has connected
			return l.Addr().String()
		} else if tries == portCount {
			panic(err)
		}
	}
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, out)
	}
	return nil
}
