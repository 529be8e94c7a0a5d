//go:build unix && !linux

package child

import "syscall"

// Only Linux can tie a child's life to its parent's.
func tieToParent(*syscall.SysProcAttr) {}

// Only Linux shows other processes' variables.
func marked(string, int) []int { return nil }
