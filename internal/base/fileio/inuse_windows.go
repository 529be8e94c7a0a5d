package fileio

import "os"

// Windows neither removes nor renames a file that is open, so no lock is needed.

func markInUse(*os.File) {}

func removeUnused(path string) { _ = os.Remove(path) }

func closeAs(f *os.File, path string) error {
	if err := f.Close(); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
