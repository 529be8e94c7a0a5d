package compose_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/registry"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/compose"
	"github.com/topicguard/topicguard/internal/state/scan"
)

// A topic is a state section, the source's columns as NAME or NAME:KIND, and some records.
type topic struct {
	state, source, columns string
	samples                []compare.Copy
	registry               *srfake.Registry
}

var kinds = map[string]decode.Kind{
	"": decode.Exact, "text": decode.Text, "flag": decode.Flag, "decimal": decode.Decimal, "time": decode.Time,
	"uuid": decode.UUID, "bytes": decode.Bytes, "csv": decode.Untyped,
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c topic) composer(t testing.TB) *compose.Composer {
	t.Helper()
	if !strings.Contains(c.source, "key:") {
		c.source = "key: [id], " + c.source
	}
	text := "{version: 1, topics: {s: {state: {source: {url: 'sqlite:x', table: x, " + c.source + "}, " + c.state + "}}}}"
	parsed, err := contract.Parse([]contract.File{{Name: "topicguard.yaml", Data: []byte(text)}})
	must(t, err)
	state := parsed.Topics[0].State
	var client *registry.Client
	if c.registry != nil {
		client = registry.New(t.Context(), 5*time.Second, func() ([]sr.ClientOpt, error) { return []sr.ClientOpt{sr.URLs(c.registry.URL())}, nil })
	}
	codecs, err := client.Codecs("s", state)
	must(t, err)
	var columns []decode.Column
	for _, column := range strings.Fields(c.columns) {
		name, kind, _ := strings.Cut(column, ":")
		columns = append(columns, decode.Column{Name: name, Kind: kinds[kind]})
	}
	decoders, err := scan.ForColumns(state, codecs, columns)
	must(t, err)
	return compose.New(state, decoders, codecs, c.samples)
}

// row takes cells with | between them. An empty one is absent.
func row(cells string) (r compare.Row) {
	for cell := range strings.SplitSeq(cells, "|") {
		r.Cells = append(r.Cells, orNil(cell))
	}
	return r
}

func orNil(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

// values makes samples with the key 1.
func values[T string | []byte](all ...T) (samples []compare.Copy) {
	for _, value := range all {
		samples = append(samples, compare.Copy{Key: []byte("1"), Value: []byte(value)})
	}
	return samples
}

// outcome is the bytes, or "refused: " and why.
func outcome(t *testing.T, made []byte, err error) string {
	t.Helper()
	if refusal, ok := errors.AsType[compose.Unknown](err); ok && made == nil {
		return "refused: " + refusal.Why
	}
	must(t, err)
	return string(made)
}

// registryOf serves schemas as the versions of a subject. Each one's id is its version.
func registryOf(t testing.TB, subject string, kind sr.SchemaType, schemas ...string) *srfake.Registry {
	fake := srfake.New()
	t.Cleanup(fake.Close)
	for i, text := range schemas {
		fake.SeedSchema(subject, i+1, i+1, sr.Schema{Schema: text, Type: kind})
	}
	return fake
}

func framed(id byte, body []byte) []byte { return append([]byte{0, 0, 0, 0, id}, body...) }
