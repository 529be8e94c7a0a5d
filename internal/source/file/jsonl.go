package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

const jsonSpace = " \t\r\n"

type jsonLines struct {
	tabular.Selection
	path  string
	open  func() (*lines, error)
	names []string
	all   bool // whether every column is wanted
}

// OpenJSONLines reads the whole file once, since any line may bring a new column.
func OpenJSONLines(ctx context.Context, c source.Config) (source.Source, error) {
	return openJSONLines(ctx, c, c.Location.Path, func() (*lines, error) { return openLines(c.Location.Path) })
}

func openJSONLines(ctx context.Context, c source.Config, path string, open func() (*lines, error)) (source.Source, error) {
	f := &jsonLines{path: path, open: open, all: c.Values == nil}
	o, empty := newObjects(nil), true
	err := o.each(ctx, f.open, func(int64) error {
		empty = false
		return nil
	})
	if err != nil {
		return nil, err
	}
	f.names = o.names
	if empty {
		f.names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Key, c.Values))))
	}
	if f.Selection, err = tabular.Choose(c, f.names, f.path, decode.Exact); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *jsonLines) Close() error { return nil }

func (f *jsonLines) Scan(ctx context.Context, fn func(source.Row) error) error {
	o, cells := newObjects(f.names), make([][]byte, len(f.Places))
	return o.each(ctx, f.open, func(line int64) error {
		if f.all && len(o.names) > len(f.names) {
			return errOtherColumns(f.path)
		}
		for i, place := range f.Places {
			cells[i] = nil
			if m := o.members[place]; m.line == line {
				cells[i] = m.value
			}
		}
		return fn(source.Row{Number: line, Cells: cells})
	})
}

// objects splits lines into members, and numbers their names as it meets them.
type objects struct {
	decoder jx.Decoder
	names   []string
	places  map[string]int
	members []member
}

// A member is the last value seen under a name.
type member struct {
	line  int64
	value []byte
}

func newObjects(names []string) *objects {
	o := &objects{places: map[string]int{}}
	for _, name := range names {
		o.member([]byte(name))
	}
	return o
}

func (o *objects) member(name []byte) *member {
	place, ok := o.places[string(name)]
	if !ok {
		place = len(o.names)
		o.names, o.members = append(o.names, string(name)), append(o.members, member{})
		o.places[o.names[place]] = place
	}
	return &o.members[place]
}

func (o *objects) each(ctx context.Context, open func() (*lines, error), fn func(line int64) error) error {
	l, err := open()
	if err != nil {
		return err
	}
	defer l.Close()
	for ctx.Err() == nil {
		line, err := l.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case isBlank(line):
			continue
		}
		if err := o.split(l, line); err != nil {
			return err
		}
		if err := fn(l.number); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (o *objects) split(l *lines, line []byte) error {
	var refusal error
	o.decoder.ResetBytes(line)
	err := o.decoder.ObjBytes(func(d *jx.Decoder, name []byte) error {
		m := o.member(name)
		if len(o.names) > maxColumns {
			refusal = l.tooWide(l.number)
		} else if m.line == l.number {
			refusal = l.mistakeAt(l.number, "the name %q appears twice", name)
		}
		raw, err := d.Raw()
		*m = member{l.number, bytes.TrimLeft(raw, jsonSpace)}
		return errors.Join(refusal, err)
	})
	switch {
	case refusal != nil:
		return refusal
	case err != nil:
		return notAnObject(l, line) // err may quote the line
	case !errors.Is(o.decoder.Skip(), io.EOF):
		return l.mistakeAt(l.number, "text follows the object; write one object on each line, with no comma, and end lines with LF or CRLF")
	}
	return nil
}

func notAnObject(l *lines, line []byte) error {
	switch first := bytes.TrimSpace(line)[0]; {
	case bytes.IndexByte(line, 0) >= 0:
		return l.notUTF8(l.number)
	case first == '[':
		return l.mistakeAt(l.number, "this is a JSON array; write one object on each line, as `jq -c '.[]'` does")
	case first == '{' && line[len(line)-1] != '\n':
		return l.mistakeAt(l.number, "the last line is not a whole JSON object; the file may have been cut short")
	}
	return l.mistakeAt(l.number, "the line is not a valid JSON object; write one whole object on each line, with no NaN, comment or trailing comma")
}
