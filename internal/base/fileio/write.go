// Package fileio reads files up to a limit on their size, and writes files that appear whole or not at all.
package fileio

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
)

// A File is written beside its path, and takes the path's place on Commit.
type File struct {
	*bufio.Writer
	temp *os.File
	path string
}

// Create starts a file. The caller defers Discard.
func Create(path string, mode os.FileMode) (*File, error) {
	// Renaming over a device or a pipe, such as /dev/stdout, would replace it.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &File{Writer: bufio.NewWriter(f), temp: f}, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	removeLeftovers(filepath.Dir(path))
	temp, err := os.CreateTemp(filepath.Dir(path), tempPattern)
	if err != nil {
		return nil, &os.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	markInUse(temp)
	f := &File{bufio.NewWriterSize(temp, 64<<10), temp, path}
	if err := temp.Chmod(mode); err != nil {
		f.Discard()
		return nil, err
	}
	return f, nil
}

// Commit puts the file in place. Once it returns, the file outlasts a power failure.
func (f *File) Commit() error {
	if f.path == "" {
		return errors.Join(f.Flush(), f.temp.Close())
	}
	if err := errors.Join(f.Flush(), f.temp.Sync()); err != nil {
		return err
	}
	if err := closeAs(f.temp, f.path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(f.path))
}

// Discard removes a file that was not committed.
func (f *File) Discard() {
	_ = f.temp.Close() // after Commit both fail, harmlessly
	if f.path != "" {
		_ = os.Remove(f.temp.Name())
	}
}

// Write writes a whole file.
func Write(path string, data []byte, mode os.FileMode) error {
	f, err := Create(path, mode)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}
