// Package child runs the user's commands, so that a signal reaches all that they started.
package child

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// A Command is a program with its streams. Nil streams are the null device.
type Command struct {
	Args           []string
	Env            []string // added to the process's own
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Signalled is the cause of a context that a signal ended.
type Signalled struct{ Signal os.Signal }

func (s Signalled) Error() string { return "interrupted by " + s.Signal.String() }

// NotifyContext returns a context that ends on the first signal to stop, and remembers which it was.
func NotifyContext() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, sig := range stopSignals {
		if !signal.Ignored(sig) || sig == os.Interrupt { // nohup's wish is respected
			signal.Notify(signals, sig)
		}
	}
	go func() {
		select {
		case sig := <-signals:
			cancel(Signalled{sig})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { signal.Stop(signals); cancel(nil) }
}

// How long a command gets to end by itself, and how long what it leaves behind gets.
const (
	grace      = 30 * time.Second
	sweepGrace = 2 * time.Second
)

// A Process is a command that has started.
type Process struct {
	cmd  *exec.Cmd
	mark string // a variable by which its descendants are known
	done chan struct{}
	code int
}

// Start starts a command, unless the context has ended: a signal would come too late for what it does first.
func Start(ctx context.Context, c Command) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	p := &Process{cmd: cmd, mark: "_TOPICGUARD_CHILD_" + rand.Text() + "=1", done: make(chan struct{})}
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = slices.Concat(os.Environ(), c.Env, []string{p.mark}), c.Stdin, c.Stdout, c.Stderr
	cmd.WaitDelay = 200 * time.Millisecond // a daemon that it starts may keep the streams open
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // the state says it all
		p.code = cmd.ProcessState.ExitCode()
		if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			p.code = 128 + int(status.Signal()) // as a shell has it
		}
	}()
	return p, nil
}

// Done is closed when the command has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait passes signals on until the command ends, and returns its exit code. If
// the context ends first, the command is stopped with all that it started.
func (p *Process) Wait(ctx context.Context) int {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, passedSignals...)
	defer signal.Stop(signals)
	var impatience <-chan time.Time
	for ended := ctx.Done(); ; {
		select {
		case sig := <-signals:
			p.signal(sig)
		case <-ended:
			cause := Signalled{syscall.SIGTERM}
			errors.As(context.Cause(ctx), &cause)
			p.signal(cause.Signal)
			signal.Notify(signals, stopSignals...) // a second Ctrl-C is the command's too
			ended, impatience = nil, time.After(grace)
		case <-impatience:
			p.signal(os.Kill)
		case <-p.done:
			if ctx.Err() != nil {
				p.Sweep()
			}
			return p.code
		}
	}
}

// Sweep ends whatever is left of the command and of what it started.
func (p *Process) Sweep() {
	p.signal(syscall.SIGTERM)
	for deadline := time.Now().Add(sweepGrace); p.alive() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	p.signal(os.Kill)
	<-p.done
}

// Run starts a command and waits for it. What it leaves running on purpose, such as a broker, stays.
func Run(ctx context.Context, c Command) (int, error) {
	p, err := Start(ctx, c)
	if err != nil {
		return 0, err
	}
	return p.Wait(ctx), nil
}
