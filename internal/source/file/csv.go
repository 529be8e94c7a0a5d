package file

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

type csvFile struct {
	tabular.Selection
	path   string
	header header
	named  int  // the header's width without its trailing empty cells
	all    bool // whether every column is wanted
}

// OpenCSV opens a file whose cells are most likely separated by commas.
func OpenCSV(_ context.Context, c source.Config) (source.Source, error) { return openCSV(c, ",;\t") }

// OpenTSV opens a file whose cells are most likely separated by tabs.
func OpenTSV(_ context.Context, c source.Config) (source.Source, error) { return openCSV(c, "\t,;") }

func openCSV(c source.Config, separators string) (source.Source, error) {
	f := &csvFile{path: c.Location.Path, all: c.Values == nil}
	var err error
	if f.header, err = findHeader(f.path, separators, c); err != nil {
		return nil, err
	}
	if err := f.header.checkDuplicates(f.path); err != nil {
		return nil, err
	}
	if f.Selection, err = tabular.Choose(c, f.header.names, f.header.place(f.path), decode.Untyped); err != nil {
		return nil, err
	}
	for i, name := range f.header.names {
		if name != "" {
			f.named = i + 1
		}
	}
	return f, nil
}

func (f *csvFile) Close() error { return nil }

func (f *csvFile) Scan(ctx context.Context, fn func(source.Row) error) error {
	r, err := openRecords(f.path, f.header.separator)
	if err != nil {
		return err
	}
	defer r.Close()
	if h, err := r.header(); err != nil || !slices.Equal(h.names, f.header.names) {
		return errOtherColumns(f.path)
	}
	var out tabular.Batch
	pass := func(cells [][]byte) error { return fn(source.Row{Number: r.start, Cells: cells}) }
	for first := 0; ctx.Err() == nil; {
		if err := r.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if first == 0 {
			first = len(r.Ends)
		}
		if err := f.checkRow(r, first); err != nil {
			return err
		}
		for _, place := range f.Places {
			out.Data = tabular.AppendString(out.Data, r.Cell(place))
			out.EndCell()
		}
		if err := out.Drain(len(f.Places), pass); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// checkRow allows trailing empty cells only if every row has as many as the
// first. In one row alone, they are the trace of a separator that was not quoted.
func (f *csvFile) checkRow(r *records, first int) error {
	names, width := f.header.names, len(r.Ends)
	if f.header.spaced && slices.ContainsFunc(f.Places, func(i int) bool { return i > 0 && i < width && isSpaced(r.Cell(i)) }) {
		return r.mistakeAt(r.start, "a space follows the separator, as in the header, and would be part of the value; "+
			"remove those spaces, or only the header's if they are meant")
	}
	if width < f.named || width != first && width > len(names) || width > len(names) && !isBlank(r.Data[r.Ends[len(names)-1]:]) {
		return r.mistakeAt(r.start, "the row has %s but the header has %d; a cell that holds %q must be quoted",
			phrase.Count(width, "cell"), f.named, r.separator)
	}
	if width != first {
		return r.mistakeAt(r.start, "the row has %s but the first row has %d", phrase.Count(width, "cell"), first)
	}
	for i, name := range names[:min(width, len(names))] {
		if name == "" && (f.all || i >= f.named) && !isBlank(r.Cell(i)) {
			return r.mistakeAt(r.start, "column %d has a value but no name in the header", i+1)
		}
	}
	return nil
}
