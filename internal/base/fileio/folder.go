package fileio

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// MkdirAll makes a folder and its parents so that they outlast a power failure.
func MkdirAll(path string, mode os.FileMode) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(filepath.Clean(path))
	if parent != path {
		if err := MkdirAll(parent, mode); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(path, mode); err != nil {
		return err
	}
	return syncFolder(parent)
}

// syncFolder makes a folder's entries durable. Syncing a file does not cover its name.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be opened for syncing there, and NTFS journals renames
	}
	folder, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil // a folder that may be written and not listed
	} else if err != nil {
		return err
	}
	defer folder.Close()
	err = folder.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // some network file systems cannot
	}
	return err
}

// PrivateFolder lies beside a contract, and holds what must stay out of version control.
const PrivateFolder = ".topicguard"

// Private makes that folder within dir, and returns the path of a file in it.
func Private(dir, name string) (string, error) {
	dir = filepath.Join(dir, PrivateFolder)
	if err := MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Join(dir, name), Write(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}
