//go:build unix

package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs the servers for root, which PostgreSQL refuses to run as.
const nobody = 65534

func giveToServer(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

func runAsServer(cmd *exec.Cmd) {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}
