//go:build unix

package child

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

var (
	stopSignals   = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
	passedSignals = []os.Signal{syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH}
)

// Shell returns the arguments that run a line of shell.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// isolate gives the command its own process group. If its input is the
// terminal, that group gets the terminal too, or reading would stop it.
func isolate(cmd *exec.Cmd) (restore func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	tieToParent(cmd.SysProcAttr)
	f, ok := cmd.Stdin.(*os.File)
	if !ok {
		return func() {}
	}
	terminal, own := int(f.Fd()), syscall.Getpgrp()
	if front, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP); err != nil || int(int32(front)) != own {
		return func() {}
	}
	cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, terminal
	return func() {
		signal.Ignore(syscall.SIGTTOU) // which taking the terminal back would raise
		_ = unix.IoctlSetPointerInt(terminal, unix.TIOCSPGRP, own)
	}
}

func (p *Process) signal(sig os.Signal) {
	_ = syscall.Kill(-p.cmd.Process.Pid, sig.(syscall.Signal)) // the group may be gone
}

func (p *Process) alive() bool { return syscall.Kill(-p.cmd.Process.Pid, 0) == nil }
