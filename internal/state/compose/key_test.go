package compose_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/topicguard/topicguard/internal/state/compare"
)

func keys(all ...string) (samples []compare.Copy) {
	for _, key := range all {
		samples = append(samples, compare.Copy{Key: []byte(key), Value: []byte("{}")})
	}
	return samples
}

func TestKeys(t *testing.T) {
	const (
		unlike  = "refused: the topic's keys are not all spelled in one way that topicguard can write"
		misfit  = "refused: the row's key does not fit the topic's keys"
		escapes = "refused: the key has a character that JSON writers escape in different ways, and no sample shows how"
		wrapper = `{"schema":{"type":"struct","fields":[{"field":"id","type":"int32","name":"io.debezium.time.Date"}]},"payload":`
		two     = "key: [id, b]"
	)
	for name, c := range map[string]struct {
		key, source, columns string
		samples              []string
		row, want            string
	}{
		"a string":            {"format: string", "", "id", nil, "7", "7"},
		"an integer":          {"format: int32", "", "id", nil, "258", "\x00\x00\x01\x02"},
		"too large":           {"format: int32", "", "id", nil, "4294967296", misfit},
		"null":                {"format: string", "", "id", nil, "null", "refused: the row has no usable key"},
		"off the pattern":     {"pattern: 'c-.*'", "", "id", nil, "7", "refused: the key does not match key.pattern"},
		"a template":          {"template: '{b}:{id}'", two, "id b:text", nil, `7|"x"`, "x:7"},
		"its delimiter":       {"template: '{b}:{id}'", two, "id:text b:text", nil, `"7"|"x:y"`, "refused: the key could also be read as other columns"},
		"order, space, types": {"format: json", two, "id b", []string{`{"b": "1", "id": 2}`, `{"b": "3", "id": 4}`}, "7|8", `{"b": "8", "id": 7}`},
		"from CSV":            {"format: json", "", "id:csv", []string{`{"id":1}`, "junk"}, `"7"`, `{"id":7}`},
		"zeros in front":      {"format: json", "", "id:csv", []string{`{"id":1}`}, `"007"`, misfit},
		"bare":                {"format: json", "", "id:text", []string{`"a"`}, `"b"`, `"b"`},
		"wrapped":             {"format: json", "", "id:text", []string{wrapper + `{"id":1}}`}, `"1970-01-04"`, wrapper + `{"id":3}}`},
		"two spacings":        {"format: json", "", "id", []string{`{"id":1}`, `{"id": 2}`}, "7", unlike},
		"two types":           {"format: json", "", "id", []string{`{"id":1}`, `{"id":"2"}`}, "7", unlike},
		"another field":       {"format: json", "", "id", []string{`{"id":1,"tenant":1}`}, "7", misfit},
		"a fraction":          {"format: json", "", "id:decimal", []string{`{"id":1}`}, "1.50", "refused: only the topic's producers know the exact text of the key's id"},
		"no samples":          {"format: json", "", "id", nil, "7", "refused: the topic has no live record to learn the spelling of its keys from"},
		"no escape is shown":  {"format: json", "", "id:text", []string{`"a"`}, `"é"`, escapes},
		"only one is shown":   {"format: json", "", "id:text", []string{`"ü"`}, `"a&b"`, escapes},
		"not escaped":         {"format: json", "", "id:text", []string{`"ü"`}, `"é"`, `"é"`},
		"as Python escapes":   {"format: json", "", "id:text", []string{`"\u00fc"`}, `"é😀"`, `"\u00e9\ud83d\ude00"`},
		"as Go escapes":       {"format: json", "", "id:text", []string{`"\u003c"`}, `"a&b"`, `"a\u0026b"`},
	} {
		t.Run(name, func(t *testing.T) {
			key, err := topic{state: "key: {" + c.key + "}", source: c.source, columns: c.columns, samples: keys(c.samples...)}.composer(t).Key(row(c.row))
			if got := outcome(t, key, err); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestAKeyKeepsTheProducersSchemaID(t *testing.T) {
	const schema = `{"type":"record","name":"K","fields":[{"name":"id","type":"long"}]}`
	fake := registryOf(t, "s-key", sr.TypeAvro, schema, `{"doc":"later",`+schema[1:])
	first, second := string(framed(1, []byte{2})), string(framed(2, []byte{4}))
	for want, samples := range map[string][]string{
		string(framed(1, []byte{14})): {first},
		string(framed(2, []byte{14})): nil,
		"refused: the topic's keys are not all spelled in one way that topicguard can write": {first, second},
	} {
		key, err := topic{state: "key: {format: avro}", columns: "id", samples: keys(samples...), registry: fake}.composer(t).Key(row("7"))
		if got := outcome(t, key, err); got != want {
			t.Errorf("after %q: got %q, want %q", samples, got, want)
		}
	}
}
