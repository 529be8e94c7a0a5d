package contract

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
)

// A shape describes what may stand at one place in a contract. Both the
// checking of files and the JSON Schema come from it, so they cannot part.
type shape struct {
	doc string

	fields   map[string]*shape // a mapping with fixed names
	required []string
	each     *shape // a mapping with the user's names
	item     *shape // a list

	// A shape with types takes a scalar, also where it takes a mapping or a list.
	types   []string
	choices []string
	valid   func(text string) error
}

type fields = map[string]*shape

func object(doc string, f fields, required ...string) *shape {
	return &shape{doc: doc, fields: f, required: required}
}

func named(doc string, each *shape) *shape { return &shape{doc: doc, each: each} }

func text(doc string) *shape { return &shape{doc: doc, types: []string{"string", "number"}} }

func texts(doc string) *shape { return &shape{doc: doc, item: text(""), types: []string{"string"}} }

func choice(doc string, choices ...string) *shape {
	return &shape{doc: doc, types: []string{"string"}, choices: choices}
}

func boolean(doc string) *shape { return checked(doc, validBool, "boolean") }

func validBool(text string) error {
	if _, err := strconv.ParseBool(text); err != nil {
		return fmt.Errorf("%q is neither true nor false", text)
	}
	return nil
}

func oneOf(text string, choices []string) error {
	if !slices.Contains(choices, text) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
	return nil
}

func checked(doc string, valid func(string) error, types ...string) *shape {
	return &shape{doc: doc, types: types, valid: valid}
}

func number(doc string, least, most int64) *shape {
	return checked(doc, within(units.Int, least, most), "integer")
}

func within(read func(string) (int64, error), least, most int64) func(string) error {
	return func(text string) error {
		n, err := read(text)
		if err == nil && (n < least || n > most) {
			err = fmt.Errorf("%s is not from %d to %d", text, least, most)
		}
		return err
	}
}

// readable takes the strings that read accepts.
func readable[T any](doc string, read func(string) (T, error), moreTypes ...string) *shape {
	return checked(doc, func(text string) error {
		_, err := read(text)
		return err
	}, append([]string{"string"}, moreTypes...)...)
}

func duration(doc string) *shape { return readable(doc, units.Period, "integer") }

func date(doc string) *shape {
	return checked(doc, func(text string) error {
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return fmt.Errorf("%q is not a date such as 2027-03-01", text)
		}
		return nil
	}, "string")
}

const maxErrors = 20

type checker struct{ errs []error }

// check reports every place, up to maxErrors, where a document departs from the format.
func check(doc *Node) error {
	if v := doc.Get("version"); v.is(scalar) && v.text != "1" {
		return v.pos.errorf("this topicguard reads contracts of version 1, not %s", v.text)
	}
	var c checker
	c.walk(doc, format, "the contract")
	return errors.Join(c.errs[:min(len(c.errs), maxErrors)]...)
}

func (c *checker) fail(n *Node, format string, args ...any) {
	c.errs = append(c.errs, n.pos.errorf(format, args...))
}

func (c *checker) walk(n *Node, s *shape, name string) {
	takesMapping := s.fields != nil || s.each != nil
	switch {
	case len(c.errs) >= maxErrors, n.kind == null:
	case n.kind == blank && s.types == nil:
		c.walkMapping(n, s, name)
	case n.kind == blank:
		c.fail(n, "%s has no value; give it one, or write null to remove it", name)
	case n.kind == mapping && takesMapping:
		c.walkMapping(n, s, name)
	case n.kind == sequence && s.item != nil:
		for _, item := range n.items {
			if item.kind == null {
				c.fail(item, "%s has a null item", name)
			}
			c.walk(item, s.item, name)
		}
	case n.kind == scalar && s.types != nil:
		c.walkScalar(n, s, name)
	case takesMapping:
		c.fail(n, "%s must be a mapping of name: value", name)
	case s.item != nil && s.types == nil:
		c.fail(n, "%s must be a list", name)
	default:
		c.fail(n, "%s must be a single value", name)
	}
}

func (c *checker) walkMapping(n *Node, s *shape, name string) {
	names := n.names()
	slices.SortStableFunc(names, func(a, b string) int { return n.fields[a].pos.Line - n.fields[b].pos.Line })
	for _, field := range names {
		switch child := n.fields[field]; {
		case s == waiverShape && child.kind == null:
			c.fail(child, "%s has no value, which would widen the waiver; give it one, or leave it out", field)
		case s == approvalShape && child.kind == null:
			c.fail(child, "%s has no value; give it one, or leave it out", field)
		case s.each != nil:
			c.walk(child, s.each, field)
		case s.fields[field] != nil:
			c.walk(child, s.fields[field], field)
		case strings.Contains(field, ":"): // the rest is a value, and may be a secret
			before, _, _ := strings.Cut(field, ":")
			c.fail(child, "in %s, a space must follow the colon after %q", name, before)
			return
		case s.fields["config"] != nil && strings.Contains(field, "."):
			c.fail(child, "unknown field %q in %s; Kafka's keys go under \"config\"", field, name)
		default:
			c.fail(child, "unknown field %q in %s%s", field, name, phrase.Suggest(field, slices.Sorted(maps.Keys(s.fields))))
		}
	}
	for _, field := range s.required {
		if v := n.Get(field); !v.stated() || v.is(scalar) && strings.TrimSpace(v.text) == "" {
			c.fail(n, "%s: %s is required", name, field)
		}
	}
}

func (c *checker) walkScalar(n *Node, s *shape, name string) {
	if s.choices != nil && !slices.Contains(s.choices, n.text) {
		c.fail(n, "%s is %q, and must be one of %s", name, n.text, strings.Join(s.choices, ", "))
	}
	if s.valid != nil {
		if err := s.valid(n.text); err != nil {
			c.fail(n, "%s: %v", name, err)
		}
	}
}
