package child

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

var (
	stopSignals   = []os.Signal{os.Interrupt, syscall.SIGTERM}
	passedSignals = []os.Signal{syscall.SIGQUIT} // never sent; an empty list would mean every signal
)

// Shell returns the arguments that run a line of shell.
func Shell(line string) []string { return []string{"cmd", "/C", line} }

func isolate(*exec.Cmd) {}

// signal leaves Ctrl-C to the console, which gives it to the command too. Anything else ends its tree.
func (p *Process) signal(sig os.Signal) {
	if sig != os.Interrupt && p.alive() {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.cmd.Process.Pid)).Run() // it may be gone
	}
}

func (p *Process) alive() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}
