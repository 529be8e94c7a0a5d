package testenv

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a test that panics or times out from leaving a server behind.
func dieWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
