package drill

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topicguard/topicguard/internal/compare"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/decode"
	"github.com/topicguard/topicguard/internal/fold"
)

const (
	exportVersion = 1
	maxExportLine = 64 << 20
)

// An exported line is one live key. What is not of its format is kept as base64.
type exported struct {
	Version     int             `json:"topicguard_export"`
	Key         json.RawMessage `json:"key,omitempty"`
	KeyBase64   *[]byte         `json:"key_base64,omitempty"`
	Value       json.RawMessage `json:"value,omitempty"`
	ValueBase64 *[]byte         `json:"value_base64,omitempty"`
	Partition   int32           `json:"partition"`
	Offset      int64           `json:"offset"`
}

// export writes the live keys, which takes a second reading of the topic.
func (r *run) export(ctx context.Context, w io.Writer) error {
	wanted, records := r.side.wishlist(r.figures.Keys), fold.NewNotes(r.limits)
	defer records.Close()
	eachLive := func(fn func(fold.Entry, []fold.Note) error) fold.Visit {
		return func(_ fold.ID, copies []fold.Entry, notes []fold.Note) error {
			for _, e := range copies {
				if compare.IsLive(e) {
					if err := fn(e, notes); err != nil {
						return err
					}
				}
			}
			return nil
		}
	}
	if err := r.side.table.Join(ctx, eachLive(func(e fold.Entry, _ []fold.Note) error { wanted.add(e); return nil })); err != nil {
		return err
	}
	if err := r.side.fetch(ctx, wanted, records); err != nil {
		return err
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return r.side.table.Join(ctx, eachLive(func(e fold.Entry, notes []fold.Note) error {
		record := recordOf(notes, &e)
		if record == nil {
			return errors.New("a record was removed from the log during the export")
		}
		line := exported{Version: exportVersion, Partition: e.Partition, Offset: e.Offset}
		line.Key, line.KeyBase64 = exportable(r.topic.State.Key.Format, record.Key)
		line.Value, line.ValueBase64 = exportable(r.topic.State.Value.Format, record.Value)
		return enc.Encode(line)
	}), records)
}

func exportable(format contract.Format, raw []byte) (json.RawMessage, *[]byte) {
	if text, err := decode.ToJSON(format, raw); err == nil {
		return text, nil
	}
	return nil, &raw
}

func imported(format contract.Format, text json.RawMessage, raw *[]byte) ([]byte, error) {
	if raw != nil {
		return *raw, nil
	}
	if text == nil {
		return nil, decode.ErrFormat
	}
	return decode.FromJSON(format, text)
}

// eachLine passes on the lines of a file that are not blank, until fn fails.
func eachLine(path string, fn func(number int64, line []byte) error) error {
	f, err := os.Open(path)
	if err != nil {
		return Mistake{err}
	}
	defer f.Close()
	lines := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxExportLine)
	for number := int64(1); lines.Scan(); number++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := fn(number, line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

func isExport(path string) (is bool) {
	// Whatever is wrong with another file is for its own reader to say.
	_ = eachLine(path, func(_ int64, line []byte) error {
		var first exported
		is = json.Unmarshal(line, &first) == nil && first.Version > 0
		return io.EOF
	})
	return is
}

// An exportFile is a truth that an earlier drill wrote.
type exportFile struct {
	*run
	path string
}

func (r *run) openExport(path string, spec contract.Source) error {
	r.truth = &exportFile{r, path}
	return r.decoders(spec.Key, nil, nil)
}

func (x *exportFile) each(ctx context.Context, wanted func(fold.ID) bool, fn func(fold.Note) error) error {
	return eachLine(x.path, func(number int64, text []byte) error {
		key, value, err := x.parse(text)
		if err != nil {
			return Mistake{fmt.Errorf("%s:%d: %w", x.path, number, err)}
		}
		identity, _ := x.keys.Record(key)
		n := fold.Note{ID: fold.IDOf(identity), Kind: rowNote, Partition: -1, Row: number, Key: identity, Value: value}
		if err := x.pace(ctx); err != nil || !wanted(n.ID) || x.side.only != nil && !x.side.only(identity) {
			return err
		}
		v := x.values.Record(value)
		if n.Digest = v.Digest; v.State != decode.Live && v.State != decode.Undecodable {
			return nil
		}
		return fn(n)
	})
}

func (x *exportFile) parse(text []byte) (key, value []byte, err error) {
	var line exported
	switch err := json.Unmarshal(text, &line); {
	case line.Version > exportVersion:
		return nil, nil, fmt.Errorf("the export has version %d, and this topicguard reads up to %d: upgrade it", line.Version, exportVersion)
	case err != nil || line.Version < 1:
		return nil, nil, errors.New("this is not a whole line of an export")
	}
	if key, err = imported(x.topic.State.Key.Format, line.Key, line.KeyBase64); err != nil {
		return nil, nil, fmt.Errorf("the key: %w", err)
	}
	if value, err = imported(x.topic.State.Value.Format, line.Value, line.ValueBase64); err != nil {
		return nil, nil, fmt.Errorf("the value: %w", err)
	}
	return key, value, nil
}

func (x *exportFile) scan(ctx context.Context, fn func(fold.Note) error) error {
	return x.each(ctx, func(fold.ID) bool { return true }, fn)
}

func (x *exportFile) ask(ctx context.Context, q question, out *fold.Notes) error {
	return x.each(ctx, q.filter.MayHave, out.Add)
}

func (x *exportFile) compare(record, row []byte) decode.Difference {
	return x.values.CompareRecords(record, row)
}

func (x *exportFile) show(row []byte) string { return decode.Show(x.topic.State.Value.Format, row) }

func (*exportFile) close() {}
