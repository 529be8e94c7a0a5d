package schemes

import (
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

// A selection is the columns that a Config asks for, and where each is among a source's own.
type selection struct {
	columns []decode.Column
	places  []int
}

func (s selection) Columns() []decode.Column { return slices.Clone(s.columns) }

// choose finds a Config's columns among the names in a place, such as `table "users"`.
func choose(c source.Config, names []string, place string, kind decode.Kind) (selection, error) {
	var s selection
	for _, want := range slices.Concat(c.Key, c.Values) {
		found := matches(want, names)
		if len(found) == 0 {
			return s, mistake.Errorf("%s has no column %q%s", place, want, phrase.Suggest(want, names))
		}
		if len(found) > 1 {
			return s, mistake.Errorf("%s has more than one column called %q", place, want)
		}
		s.add(want, kind, found[0])
	}
	if c.Values != nil {
		return s, nil
	}
	for i, name := range names {
		if name == "" && kind == decode.Untyped || slices.Contains(s.places[:len(c.Key)], i) {
			continue // a CSV file's unnamed columns are checked to be empty
		}
		if slices.Index(names, name) != i {
			return s, mistake.Errorf("%s has more than one column called %q", place, name)
		}
		s.add(name, kind, i)
	}
	return s, nil
}

func (s *selection) add(name string, kind decode.Kind, place int) {
	s.columns = append(s.columns, decode.Column{Name: name, Kind: kind})
	s.places = append(s.places, place)
}

// matches returns where want is among names: exactly if anywhere, else in any case.
func matches(want string, names []string) []int {
	var exact, folded []int
	for i, name := range names {
		if name == want {
			exact = append(exact, i)
		} else if strings.EqualFold(name, want) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}
