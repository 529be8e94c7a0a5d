package fileio

import (
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A Limit is the size that one kind of file may have.
type Limit struct {
	MiB int64
	For string // such as "saved output"
}

// ReadFile reads a file by its path.
func (l Limit) ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return l.Read(path, f)
}

// Read reads to the end. A file that is known to be too large is refused unread.
func (l Limit) Read(name string, r io.Reader) ([]byte, error) {
	most := l.MiB << 20
	tooLarge := fmt.Errorf("%s is larger than %d MiB, the limit for %s", name, l.MiB, l.For)
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > most {
			return nil, tooLarge
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, most+1))
	if int64(len(data)) > most {
		return nil, tooLarge
	}
	return data, err
}
