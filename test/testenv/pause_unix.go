//go:build unix

package testenv

import "syscall"

// Pause freezes the node, as a long garbage collection does, or lets it go on. Its connections stay open.
func (k *Kafka) Pause(paused bool) error {
	if paused {
		return k.proc.cmd.Process.Signal(syscall.SIGSTOP)
	}
	return k.proc.cmd.Process.Signal(syscall.SIGCONT)
}
