package drill

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/schemes"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A truth is what a topic is compared with. It gives its live rows as rowNotes,
// and a row without a usable key as a note with the zero ID.
type truth interface {
	// scan gives every row, without its Value.
	scan(ctx context.Context, fn func(fold.Note) error) error
	// ask adds the present rows of some keys to out. It may add others.
	ask(ctx context.Context, q question, out *fold.Notes) error
	// compare, version and show take the Value of a row that ask gave.
	compare(record, row []byte) decode.Difference
	version(row []byte) (int64, bool)
	show(row []byte) string
	close()
}

// A question is the suspects of one round.
type question struct {
	suspects *fold.Notes
	records  *fold.Notes
	filter   fold.Filter
	// thorough rules out looking keys up one by one.
	thorough bool
}

// sourceURL returns the source that the drill reads, and the folder in which a relative path starts.
func (r *run) sourceURL() (url, dir string, err error) {
	if r.o.Source != "" {
		return r.o.Source, "", nil
	}
	url, err = r.topic.State.Source.Expand(r.o.Getenv)
	return url, r.topic.State.Source.Dir, err
}

// connect opens the source, if there is one, and makes the decoders that fit it.
func (r *run) connect(ctx context.Context) error {
	url, dir, err := r.sourceURL()
	if err != nil {
		return mistake.Mark(err)
	}
	spec := r.topic.State.Source
	spec.Dir = dir
	if r.o.Source != "" {
		spec.TopicPrefix = ""
	}
	name, isTopic := strings.CutPrefix(url, "kafka:")
	switch {
	case url == "":
		return r.decoders(spec.Key, nil, nil)
	case isTopic:
		return r.openTopic(spec.TopicPrefix+name, spec)
	case schemes.Parse(url, spec.Dir).Kind == source.Export:
		return r.openExport(localPath(spec.Dir, url), spec)
	}
	return r.openTable(ctx, url, spec)
}

// decoders makes the drilled topic's decoders. Nil fields compare whole values.
func (r *run) decoders(key []contract.Pair, columns []decode.Column, fields []decode.Field) (err error) {
	state := r.topic.State
	r.keys = decode.NewKeys(state.Key, key, columns).Through(r.codecs.Key)
	if r.values, err = decode.NewValues(state.Value, fields, state.Source.NullAs); err != nil {
		return mistake.Mark(err)
	}
	if r.values.Through(r.codecs.Value); state.Source.Key != nil {
		r.values.KeyedBy(r.keys)
	}
	return nil
}

func localPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
