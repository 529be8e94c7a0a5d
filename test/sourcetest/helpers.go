package sourcetest

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/schemes"
)

// Open opens a source through the table, and closes it when the test ends.
func Open(t *testing.T, c source.Config) source.Source {
	t.Helper()
	s, err := schemes.Open(t.Context(), c)
	Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// Numbered returns n rows.
func Numbered(n int, row func(i int) string) []string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = row(i)
	}
	return rows
}

// Collect returns a function that adds each row to a list, with "|" between its cells.
func Collect(rows *[]string) func(source.Row) error {
	return func(r source.Row) error {
		*rows = append(*rows, string(bytes.Join(r.Cells, []byte("|"))))
		return nil
	}
}

// Scan returns all rows, as Collect writes them.
func Scan(t *testing.T, s source.Source) (rows []string) {
	t.Helper()
	Must(t, s.Scan(t.Context(), Collect(&rows)))
	return rows
}

// Lookup returns the rows of some keys, as Collect writes them.
func Lookup(t *testing.T, d source.Database, keys ...[]string) (rows []string) {
	t.Helper()
	Must(t, d.Lookup(t.Context(), keys, Collect(&rows)))
	return rows
}

// Failure returns the error from opening a source or, failing that, from scanning it.
func Failure(c source.Config) error {
	s, err := schemes.Open(context.Background(), c)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Scan(context.Background(), func(source.Row) error { return nil })
}

// Write makes a file in a folder of its own, and returns its path.
func Write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SameRows compares rows in any order.
func SameRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if slices.Equal(got, want) {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	t.Errorf("%d rows, want %d; from the first difference:\n got %q\nwant %q", len(got), len(want), got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
}

// WantError checks an error's kind and words. Tests spell whatever must stay out of it "secret".
func WantError(t *testing.T, err error, isMistake bool, words string) {
	t.Helper()
	if err == nil || mistake.Is(err) != isMistake || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %T: %v\nwant mistake=%v with %q and no secret", err, err, isMistake, words)
	}
}

// At parses a URL.
func At(url string) source.Location { return schemes.Parse(url, "") }
