// Package clientconf reads the client settings that people already have, in
// Java's or librdkafka's names. No error of its own quotes a value.
package clientconf

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topicguard/topicguard/internal/phrase"
)

// settings remembers which keys were read, so that a security setting which nothing read can be refused.
type settings struct {
	values map[string]string
	taken  map[string]bool
}

func load(file string, overrides []string) (*settings, error) {
	s := &settings{values: map[string]string{}, taken: map[string]bool{}}
	if file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("--command-config: %w", err)
		}
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
			err = s.parse(data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not a properties file", file) // the parser's error may quote a password
		}
	}
	for _, pair := range overrides {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, errors.New("-X takes key=value")
		}
		s.values[strings.TrimSpace(key)] = value
	}
	return s, nil
}

func (s *settings) parse(data []byte) error {
	// A continued line must be continued on Windows too.
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	p, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
	if err == nil {
		s.values = p.Map()
	}
	return err
}

// lookup returns the value of the first of several names for one setting.
func (s *settings) lookup(names ...string) (value string, ok bool) {
	for _, name := range slices.Backward(names) {
		if v, stated := s.values[name]; stated {
			value, ok, s.taken[name] = strings.TrimSpace(v), true, true
		}
	}
	return value, ok
}

func (s *settings) get(names ...string) string {
	value, _ := s.lookup(names...)
	return value
}

// unused returns the security settings that nothing has read.
func (s *settings) unused() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '.' || r == '_' })
		secures := slices.ContainsFunc(parts, func(part string) bool { return part == "ssl" || part == "sasl" || part == "security" })
		if !s.taken[name] && !strings.HasPrefix(name, "schema.registry.") && (secures || phrase.NearMiss(name, []string{"security.protocol"}) != "") {
			names = append(names, name)
		}
	}
	return names
}
