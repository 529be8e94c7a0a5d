//go:build !linux

package testenv

import (
	"errors"
	"os/exec"
)

// Only Linux can tie a child's life to its parent's.
func dieWithParent(*exec.Cmd) {}

// FillDisk needs Linux, which alone can limit another process.
func FillDisk(int) error { return errors.ErrUnsupported }
