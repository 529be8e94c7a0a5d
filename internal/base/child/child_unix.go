//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

var (
	stopSignals   = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
	passedSignals = []os.Signal{syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
)

// Shell returns the arguments that run a line of shell.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// isolate gives the command a process group of its own, except in front of a terminal.
// There it stays in this one, so that prompts, Ctrl-C and Ctrl-Z work as in a shell.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !inForeground()}
	tieToParent(cmd.SysProcAttr)
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	front, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(int32(front)) == syscall.Getpgrp()
}

// family returns what to signal to reach the command and all that it started.
func (p *Process) family() []int {
	if p.cmd.SysProcAttr.Setpgid {
		return []int{-p.cmd.Process.Pid}
	}
	pids := marked(p.mark, p.cmd.Process.Pid)
	select {
	case <-p.done:
		return pids
	default:
		return append(pids, p.cmd.Process.Pid)
	}
}

func (p *Process) signal(sig os.Signal) {
	if !p.cmd.SysProcAttr.Setpgid && (sig == os.Interrupt || sig == syscall.SIGQUIT) {
		return // the terminal has sent it, and many programs take a second one as an order to abort
	}
	for _, pid := range p.family() {
		_ = syscall.Kill(pid, sig.(syscall.Signal)) // it may be gone
	}
}

func (p *Process) alive() bool {
	pids := p.family()
	return len(pids) > 0 && syscall.Kill(pids[0], 0) == nil
}
