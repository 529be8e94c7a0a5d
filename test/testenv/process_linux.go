package testenv

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// dieWithParent keeps a test that panics or times out from leaving a server behind.
func dieWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

// FillDisk makes every later write of a process to a file fail, as on a full disk.
func FillDisk(pid int) error { return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil) }
