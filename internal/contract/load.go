package contract

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/topicguard/topicguard/internal/base/fileio"
)

// A File is the text of one contract file.
type File struct {
	Name string
	Data []byte
	// Stray marks Strimzi JSON or a template that was found among a folder's YAML files, and may not be meant.
	Stray bool
}

// ReadFiles reads files, and the YAML files in and below folders. The path "-" is stdin.
func ReadFiles(paths []string, stdin io.Reader) ([]File, error) {
	var files []File
	seen := map[string]int{}
	for _, path := range paths {
		found, err := readPath(path, stdin)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			abs, _ := filepath.Abs(f.Name)
			if path == "-" {
				abs = path
			}
			if i, twice := seen[abs]; twice {
				files[i].Stray = files[i].Stray && f.Stray
			} else {
				seen[abs], files = len(files), append(files, f)
			}
		}
	}
	return files, nil
}

func readPath(path string, stdin io.Reader) ([]File, error) {
	if path == "-" {
		f, err := Read("stdin", stdin)
		return []File{f}, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		files, err := readFolder(os.DirFS(path), ".", func(name string) string { return filepath.Join(path, name) })
		return files, inFolder(path, err)
	}
	f, err := ReadFile(path)
	return []File{f}, err
}

// ReadFS reads a file, or the YAML files in and below a folder.
func ReadFS(fsys fs.FS, path string) ([]File, error) {
	if info, err := fs.Stat(fsys, path); err == nil && info.IsDir() {
		files, err := readFolder(fsys, path, func(name string) string { return name })
		return files, inFolder(path, err)
	}
	f, err := readFile(path, fsys.Open)
	return []File{f}, err
}

func inFolder(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

// ReadFile reads one file.
func ReadFile(name string) (File, error) {
	return readFile(name, func(name string) (fs.File, error) { return os.Open(name) })
}

func readFile(name string, open func(string) (fs.File, error)) (File, error) {
	f, err := open(name)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	return Read(name, f)
}

// Read reads one file's text, up to the limit on its size.
func Read(name string, r io.Reader) (File, error) {
	data, err := fileio.Limit{MiB: maxFileBytes >> 20, For: "a contract file"}.Read(name, r)
	return File{Name: name, Data: data}, err
}
