package child

import "syscall"

// tieToParent stops the command even if topicguard is killed outright.
func tieToParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
