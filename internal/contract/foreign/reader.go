package foreign

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

type node = *contract.Node

// A reader gathers what the documents declare, and what is wrong with them.
type reader struct {
	drafting bool
	empty    []contract.File
	docs     map[tool][]node

	topics []*topic
	groups map[string]*contract.Group
	pins   []pin

	errs   []error
	warned []string                  // in order
	places map[string][]contract.Pos // of each warning
}

type topic struct {
	contract.Declaration
	in     home
	labels []node // mappings in which its owner may be
}

func newReader() *reader {
	return &reader{docs: map[tool][]node{}, groups: map[string]*contract.Group{}, places: map[string][]contract.Pos{}}
}

const maxErrors = 20

func (r *reader) keep(err error) {
	if err != nil && len(r.errs) < maxErrors {
		r.errs = append(r.errs, err)
	}
}

func (r *reader) fail(at node, format string, args ...any) {
	r.keep(fmt.Errorf("%s: %s", at.Pos(), fmt.Sprintf(format, args...)))
}

func (r *reader) warn(at node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if r.places[message] == nil {
		r.warned = append(r.warned, message)
	}
	r.places[message] = append(r.places[message], at.Pos())
}

// warnings says each thing once, however many topics it is true of.
func (r *reader) warnings() []string {
	var lines []string
	for _, message := range r.warned {
		places := r.places[message]
		if len(places) > 1 {
			message += " (and in " + phrase.Count(len(places)-1, "more place") + ")"
		}
		lines = append(lines, places[0].String()+": "+message)
	}
	return lines
}

// explained adds the warnings to an error where they may be its cause: every topic was left out.
func (r *reader) explained(err error) error {
	if r.warned == nil || len(r.topics)+len(r.groups) > 0 {
		return err
	}
	return errors.Join(err, errors.New(strings.Join(r.warnings(), "\n")))
}

// rendered refuses a text that is a template's.
func (r *reader) rendered(at node, text string) bool {
	cause := unrendered(text)
	if cause != "" {
		r.fail(at, "%s", cause)
	}
	return cause == ""
}

// is reports whether a field has a value of the wanted kind, and refuses one of another.
func (r *reader) is(ok bool, n node, name, kind string) bool {
	if n.HasValue() && r.rendered(n, n.Text()) && !ok {
		r.fail(n, "%s must be %s", name, kind)
	}
	return ok
}

func (r *reader) text(parent node, name string) string {
	n := parent.Get(name)
	r.is(n.IsScalar(), n, name, "a single value")
	return n.Text()
}

// required is text for a field that must be there.
func (r *reader) required(parent node, name, what string) string {
	if n := parent.Get(name); !n.HasValue() || n.IsScalar() && n.Text() == "" {
		r.fail(parent, "%s has no %s", what, name)
	}
	return r.text(parent, name)
}

func (r *reader) mapping(parent node, name string) node {
	n := parent.Get(name)
	r.is(n.IsMapping(), n, name, "a mapping of name: value")
	return n
}

// list returns a list's items. One value stands for a list of one.
func (r *reader) list(parent node, name string) []node {
	n := parent.Get(name)
	r.is(n.IsList() || n.IsScalar(), n, name, "a list")
	return n.Items()
}

func (r *reader) texts(parent node, name string) (texts []string) {
	for _, item := range r.list(parent, name) {
		if !item.HasValue() {
			r.fail(item, "%s has an empty item", name)
		} else if r.is(item.IsScalar(), item, "each of "+name, "a single value") {
			texts = append(texts, item.Text())
		}
	}
	return texts
}

// only warns of the fields that the tool does not have: most are settings that slipped out of their section.
func (r *reader) only(n node, where string, known ...string) {
	for _, name := range n.Names() {
		if field := n.Get(name); !slices.Contains(known, name) && r.rendered(field, name) {
			hint := "see to its indentation"
			if near := phrase.NearMiss(name, known); near != "" {
				hint = fmt.Sprintf("did you mean %q?", near)
			}
			r.warn(field, "%s is not a field of %s, so what it says is left out; %s", name, where, hint)
		}
	}
}
