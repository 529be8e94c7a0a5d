package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
)

const stdinName = "standard input"

// LocateStdin recognises the URL "-".
func LocateStdin(url, _ string) (path string, ok bool) { return url, url == "-" }

// A spooled is JSON Lines that are kept in a private temporary file, since a source is read more than once.
type spooled struct {
	source.Source
	file *os.File
}

// OpenStdin reads standard input to its end.
func OpenStdin(ctx context.Context, c source.Config) (_ source.Source, err error) {
	if c.Stdin == nil {
		return nil, mistake.Errorf("only a drill can read standard input as a source")
	}
	s := &spooled{}
	if s.file, err = os.CreateTemp("", "topicguard-input-"); err != nil {
		return nil, err
	}
	_ = os.Remove(s.file.Name()) // so that a kill leaves no data; Windows refuses, and Close removes it there
	if err = s.fill(ctx, c.Stdin()); err == nil {
		s.Source, err = openJSONLines(ctx, c, stdinName, s.lines)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *spooled) fill(ctx context.Context, input io.Reader) error {
	// A read of standard input cannot be cancelled, so it is left behind.
	done := make(chan error, 1)
	go func() {
		size, err := io.Copy(s.file, input)
		if err == nil && size == 0 {
			err = errors.New("it is empty; the command that writes it may have failed")
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil {
			return fmt.Errorf("%s: %w", stdinName, err)
		}
		return nil
	}
}

func (s *spooled) lines() (*lines, error) {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	l, err := linesOf(s.file, stdinName)
	if err == nil {
		l.borrowed = true
	}
	return l, err
}

func (s *spooled) Close() error {
	defer os.Remove(s.file.Name())
	return s.file.Close()
}
