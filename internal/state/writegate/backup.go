package writegate

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"github.com/topicguard/topicguard/internal/base/fileio"
)

// A Backup is the file in which one run saves the records that it replaces, in the format of an export.
// The file is made when there is first something to save. Its folder must exist.
type Backup struct {
	Path string
	made bool
}

// Made reports whether anything was saved.
func (f *Backup) Made() bool { return f.made }

// save returns once the records are on disk.
func (f *Backup) save(ctx context.Context, b *Batch) error {
	if f.made {
		return f.extend(ctx, b)
	}
	file, err := fileio.Create(f.Path, 0o600)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := b.writeReplaced(ctx, file); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	f.made = true
	return nil
}

// extend adds a later batch's records, so that a run that goes on for days leaves one file.
func (f *Backup) extend(ctx context.Context, b *Batch) error {
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, os.ErrNotExist) { // the user has cleared it away
		f.made = false
		return f.save(ctx, b)
	} else if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	return errors.Join(b.writeReplaced(ctx, out), out.Flush(), file.Sync(), file.Close())
}

func (b *Batch) writeReplaced(ctx context.Context, out io.Writer) error {
	return each(ctx, b.replaced, func(line []byte) error {
		_, err := out.Write(line)
		return err
	})
}
