package export

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
)

func stateOf(format uint8) *contract.State {
	formats := []contract.Format{contract.String, contract.JSON, contract.Bytes, contract.Int32, contract.Int64}
	s := &contract.State{}
	s.Key.Format, s.Value.Format = formats[int(format)%5], formats[int(format)/5%5]
	return s
}

func FuzzRecordsComeBackExactly(f *testing.F) {
	for format := range uint8(25) {
		for _, seed := range []string{"", "null", `{"a": 1}`, `{"a":"<\u2028>"}`, "\"\u2028\"", "\xff\x00\n\"", "\x80\x00\x00\x00\x00\x00\x00\x00"} {
			f.Add(format, []byte(seed), []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, key, value []byte) {
		var file bytes.Buffer
		want := Record{Key: append([]byte{}, key...), Value: append([]byte{}, value...), Offset: 1<<53 + 1, Headers: []Header{{"h", key}}}
		if err := NewWriter(&file, stateOf(format), true)(want); err != nil {
			t.Fatal(err)
		}
		got, err := parse(file.Bytes(), stateOf(format))
		if err != nil || bytes.Count(file.Bytes(), []byte("\n")) != 1 || got.Value == nil || got.Offset != want.Offset ||
			!bytes.Equal(got.Key, key) || !bytes.Equal(got.Value, value) || !bytes.Equal(got.Headers[0].Value, key) {
			t.Errorf("%s gives %+v, %v", &file, got, err)
		}
	})
}

func FuzzALineIsNeverATombstone(f *testing.F) {
	for format := range uint8(25) {
		for _, rest := range []string{`"key":"a","value":"YQ=="}`, `"key":1,"value":null}`, `"key_base64":"","value_base64":null}`, `"key":`} {
			f.Add(format, `{"topicguard_export":1,`+rest)
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		if r, err := parse([]byte(text), stateOf(format)); err == nil && (r.Key == nil || r.Value == nil) {
			t.Errorf("%s gives %+v", text, r)
		}
	})
}

func TestALinePastTheLimitIsNeitherWrittenNorRead(t *testing.T) {
	long := bytes.Repeat([]byte("x"), maxLine)
	if err := NewWriter(io.Discard, stateOf(0), true)(Record{Key: []byte("k"), Value: long}); err == nil || !strings.Contains(err.Error(), "more than 64 MiB") {
		t.Errorf("writing: %v", err)
	}
	path := filepath.Join(t.TempDir(), "a.jsonl")
	if err := os.WriteFile(path, append(long, '\n'), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Read(path, stateOf(0), nil); !mistake.Is(err) || !strings.Contains(err.Error(), ":1: the line is longer than the limit of 64 MiB") {
		t.Errorf("reading: %v", err)
	}
}
