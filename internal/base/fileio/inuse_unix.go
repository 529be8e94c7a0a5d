//go:build unix

package fileio

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// markInUse holds until the file is closed or the process ends.
func markInUse(f *os.File) {
	_ = unix.Flock(int(f.Fd()), unix.LOCK_EX) // where locks fail, removeUnused removes nothing
}

func removeUnused(path string) {
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = os.Remove(path) // it may be another user's
	}
}

// closeAs renames first, so that the file is marked for as long as it has its temporary name.
func closeAs(f *os.File, path string) error {
	return errors.Join(os.Rename(f.Name(), path), f.Close())
}
