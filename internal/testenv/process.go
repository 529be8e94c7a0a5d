// Package testenv starts the real servers that tests run against, on loopback.
package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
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

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr() string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, out)
	}
	return nil
}
