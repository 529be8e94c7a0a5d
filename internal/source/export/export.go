// Package export is the file of records that a drill exports, and that retire saves.
package export

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
)

const (
	version = 1
	maxLine = 64 << 20
)

// A Record is one live key.
type Record struct {
	Key, Value []byte
	Partition  int32
	Offset     int64
	// Timestamp and Headers are kept where a record may have to be written again. Any export has the headers that name a schema.
	Timestamp int64
	Headers   []Header
	// PlainKey and PlainValue are the JSON within a frame or an envelope. They are for the file's other readers.
	PlainKey, PlainValue []byte
}

// Header returns the value of a header, or nil.
func (r Record) Header(name string) (value []byte) {
	for _, h := range r.Headers {
		if h.Key == name {
			value = h.Value
		}
	}
	return value
}

// A Header is one of a record's headers.
type Header struct {
	Key   string `json:"key"`
	Value []byte `json:"value_base64"`
}

type line struct {
	Version     int             `json:"topicguard_export"`
	Key         json.RawMessage `json:"key,omitempty"`
	KeyBase64   *[]byte         `json:"key_base64,omitempty"`
	Value       json.RawMessage `json:"value,omitempty"`
	ValueBase64 *[]byte         `json:"value_base64,omitempty"`
	PlainKey    json.RawMessage `json:"key_decoded,omitempty"`
	PlainValue  json.RawMessage `json:"value_decoded,omitempty"`
	Partition   int32           `json:"partition"`
	Offset      int64           `json:"offset"`
	Timestamp   int64           `json:"timestamp,omitempty"`
	Headers     []Header        `json:"headers,omitempty"`
}

// NewWriter returns a function that writes one record a line. What is not of its
// format is kept as base64. With exact, so is JSON that one line would respell.
func NewWriter(w io.Writer, state *contract.State, exact bool) func(Record) error {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	field := func(format contract.Format, raw []byte) (json.RawMessage, *[]byte) {
		if text, err := decode.ToJSON(format, raw); err == nil && (!exact || format != contract.JSON || bytes.Equal(text, raw)) {
			return text, nil
		}
		return nil, &raw
	}
	return func(r Record) error {
		l := line{Version: version, Partition: r.Partition, Offset: r.Offset, Timestamp: r.Timestamp, Headers: r.Headers}
		l.PlainKey, l.PlainValue = r.PlainKey, r.PlainValue
		l.Key, l.KeyBase64 = field(state.Key.Format, r.Key)
		l.Value, l.ValueBase64 = field(state.Value.Format, r.Value)
		text.Reset()
		if err := enc.Encode(l); err != nil {
			return err
		}
		// A backup that cannot be read again is none.
		if text.Len() > maxLine {
			return fmt.Errorf("the record at partition %d offset %d needs a line of more than %d MiB, the limit for an export",
				r.Partition, r.Offset, maxLine>>20)
		}
		_, err := w.Write(text.Bytes())
		return err
	}
}

// Read passes on each record with its line, and returns fn's error as it is.
func Read(path string, state *contract.State, fn func(number int64, r Record) error) error {
	return eachLine(path, func(number int64, text []byte) error {
		r, err := parse(text, state)
		if err != nil {
			return mistake.Errorf("%s:%d: %w", path, number, err)
		}
		return fn(number, r)
	})
}

func eachLine(path string, fn func(number int64, line []byte) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	lines.Split(splitLines())
	number := int64(1)
	for ; lines.Scan(); number++ {
		if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 {
			if err := fn(number, text); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return mistake.Errorf("%s:%d: the line is longer than the limit of %d MiB", path, number, maxLine>>20)
	}
	return lines.Err()
}

// splitLines searches each byte once. bufio.ScanLines starts over after every read, which takes minutes on a long line.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func parse(text []byte, state *contract.State) (r Record, err error) {
	var l line
	switch err := json.Unmarshal(text, &l); {
	case l.Version > version:
		return r, phrase.TooNew("the export", l.Version, version)
	case err != nil || l.Version < 1:
		return r, errors.New("this is not a whole line of an export")
	}
	r = Record{Partition: l.Partition, Offset: l.Offset, Timestamp: l.Timestamp, Headers: l.Headers}
	if r.Key, err = bytesOf(state.Key.Format, l.Key, l.KeyBase64); err != nil {
		return r, fmt.Errorf("the key: %w", err)
	}
	if r.Value, err = bytesOf(state.Value.Format, l.Value, l.ValueBase64); err != nil {
		return r, fmt.Errorf("the value: %w", err)
	}
	return r, nil
}

func bytesOf(format contract.Format, text json.RawMessage, raw *[]byte) ([]byte, error) {
	switch {
	case raw != nil:
		return *raw, nil
	case text == nil:
		return nil, decode.ErrFormat
	}
	return decode.FromJSON(format, text)
}
