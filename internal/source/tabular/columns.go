// Package tabular has what all sources with columns share: choosing the columns, and writing cells as JSON.
package tabular

import (
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

// A Selection is the columns that a Config asks for, and where each is among a source's own.
type Selection struct {
	Chosen []decode.Column
	Places []int
	names  []string // all of the source's own
}

// Columns is the method of source.Source.
func (s Selection) Columns() []decode.Column { return slices.Clone(s.Chosen) }

// Unchosen returns the names of the source's other columns.
func (s Selection) Unchosen() (names []string) {
	for i, name := range s.names {
		if name != "" && !slices.Contains(s.Places, i) {
			names = append(names, name)
		}
	}
	return names
}

// Choose finds a Config's columns among the names in a place, such as `table "users"`.
func Choose(c source.Config, names []string, place string, kind decode.Kind) (Selection, error) {
	s := Selection{names: names}
	for _, want := range slices.Concat(c.Key, c.Values) {
		found := Matches(want, names)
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
		if name == "" && kind == decode.Untyped || slices.Contains(s.Places[:len(c.Key)], i) {
			continue // a CSV file's unnamed columns are checked to be empty
		}
		if slices.Index(names, name) != i {
			return s, mistake.Errorf("%s has more than one column called %q", place, name)
		}
		s.add(name, kind, i)
	}
	return s, nil
}

func (s *Selection) add(name string, kind decode.Kind, place int) {
	s.Chosen = append(s.Chosen, decode.Column{Name: name, Kind: kind})
	s.Places = append(s.Places, place)
}

// Matches returns where want is among names: exactly if anywhere, else in any case.
func Matches(want string, names []string) []int {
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
