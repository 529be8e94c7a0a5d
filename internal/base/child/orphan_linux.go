package child

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// tieToParent stops the command even if topicguard is killed outright.
func tieToParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }

// marked returns the processes of this group, but one, that have inherited a variable.
func marked(variable string, except int) (pids []int) {
	entries, _ := os.ReadDir("/proc") // without it, only the command itself is reached
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if group, err := syscall.Getpgid(pid); pid == 0 || pid == except || err != nil || group != syscall.Getpgrp() {
			continue
		}
		if env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(env, []byte(variable+"\x00")) {
			pids = append(pids, pid)
		}
	}
	return pids
}
