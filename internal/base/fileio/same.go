package fileio

import (
	"os"
	"path/filepath"
)

// Replaces reports whether writing to output would write to the file at path. Neither need exist yet.
func Replaces(output, path string) bool {
	out, errOut := os.Stat(output)
	in, errIn := os.Stat(path)
	switch {
	case errOut == nil && errIn == nil:
		return out.Mode().IsRegular() && os.SameFile(out, in)
	case errIn == nil:
		// "new/../file" leads to the file once the folder is made.
		cleaned, err := os.Stat(resolved(output))
		return err == nil && cleaned.Mode().IsRegular() && os.SameFile(cleaned, in)
	}
	return resolved(output) == resolved(path)
}

// resolved follows the links of a path whose end may not exist.
func resolved(path string) string {
	const mostLinks = 40
	for range mostLinks {
		path = resolvedFolder(path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}

func resolvedFolder(path string) string {
	path, _ = filepath.Abs(path) // without a working folder nothing relative opens either
	folder, name := filepath.Split(path)
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		return filepath.Join(target, name)
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolvedFolder(parent), name)
	}
	return path
}
