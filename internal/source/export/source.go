package export

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

// Locate reports whether a file starts as an export does. Whatever is wrong with another file is for its own reader to say.
func Locate(_, path string) (_ string, is bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // a look into a pipe would use it up
		return "", false
	}
	_ = eachLine(path, func(_ int64, text []byte) error {
		var first line
		is = json.Unmarshal(text, &first) == nil && first.Version > 0
		return io.EOF
	})
	return path, is
}

type file struct {
	path  string
	state *contract.State
}

// Open returns an export as a source of whole records.
func Open(_ context.Context, c source.Config) (source.Source, error) {
	return file{c.Location.Path, c.State}, nil
}

func (file) Columns() []decode.Column { return nil }

func (file) Close() error { return nil }

func (f file) Scan(ctx context.Context, fn func(source.Row) error) error {
	var record replay.Record
	return Read(f.path, f.state, func(number int64, r Record) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		record = replay.Record{Partition: r.Partition, Offset: r.Offset, Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}
		for _, h := range r.Headers {
			record.Headers = append(record.Headers, kmsg.Header(h))
		}
		return fn(source.Row{Number: number, Record: &record})
	})
}
