package contract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parse is Documents with no leniency.
func parse(f File) ([]*Node, error) { return Documents(f, func(*Node) bool { return false }) }

// Documents returns the documents of a file that are not empty. A name that is stated
// twice is an error, except below the top of a document for which lenient is true.
func Documents(f File, lenient func(doc *Node) bool) ([]*Node, error) {
	var docs []*Node
	p, limit := parser{file: f.Name}, meter{anchors: map[*yaml.Node]extent{}}
	if err := checkMarks(f); err != nil {
		return nil, err
	}
	for next := decoder(f); ; {
		doc, err := next()
		if errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		if err := limit.add(doc); err != nil {
			return nil, Pos{f.Name, doc.Line}.errorf("%v", err)
		}
		p.top, p.repeated = doc, nil
		n, err := p.convert(p.top)
		if err != nil {
			return nil, err
		}
		if p.repeated != nil && !lenient(n) {
			return nil, p.repeated
		}
		if n.kind != blank {
			docs = append(docs, n)
		}
	}
}

var bareStar = regexp.MustCompile(`(?m)(^|[:,\[{-]) *\*([.,:\]}]|$)`)

func syntaxError(f File, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "UTF-8"):
		message += "; save the file as UTF-8"
	case bytes.HasPrefix(f.Data, []byte("```")):
		message += "; remove the lines of the Markdown fence, ```"
	case bareStar.Match(f.Data):
		message += "; a pattern that starts with * needs quotes"
	case bytes.Contains(f.Data, []byte("\n\t")):
		message += "; YAML is indented with spaces, and this file has tabs"
	case bytes.Contains(f.Data, []byte("\u00a0")):
		message += "; this file has no-break spaces, which YAML does not take for spaces"
	}
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		return fmt.Errorf("%s:%s", f.Name, rest)
	}
	return fmt.Errorf("%s: %s", f.Name, message)
}

type parser struct {
	file   string
	values int32

	top      *yaml.Node
	repeated error // the first name that is stated twice below the top
}

func (p *parser) convert(y *yaml.Node) (*Node, error) {
	p.values++
	n := &Node{pos: Pos{p.file, y.Line}, rank: p.values}
	switch y.Kind {
	case yaml.AliasNode:
		return p.convert(y.Alias)
	case yaml.MappingNode:
		n.kind, n.fields = mapping, make(map[string]*Node, len(y.Content)/2)
		return n, p.fill(n, y)
	case yaml.SequenceNode:
		n.kind = sequence
		for _, item := range y.Content {
			child, err := p.convert(item)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, child)
		}
	default:
		if y.ShortTag() != "!!null" {
			n.kind, n.text = scalar, y.Value
		} else if y.Value != "" {
			n.kind = null
		}
	}
	return n, nil
}

func (p *parser) fill(n *Node, y *yaml.Node) error {
	var merged []*Node
	for pair := range slices.Chunk(y.Content, 2) {
		key, at := pair[0], Pos{p.file, pair[0].Line}
		if key.Kind != yaml.ScalarNode {
			return at.errorf("expected a name before the colon; if this is a template, render it first")
		}
		value, err := p.convert(pair[1])
		if err != nil {
			return err
		}
		value.pos = at
		switch earlier := n.fields[key.Value]; {
		case key.ShortTag() == "!!merge" && value.kind == sequence:
			merged = append(merged, value.items...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case earlier != nil:
			err := at.errorf("%s is stated twice, here and at %s", key.Value, earlier.pos)
			if y == p.top {
				return err
			}
			p.repeated = cmp.Or(p.repeated, err)
		default:
			n.fields[key.Value] = value
		}
	}
	for _, m := range merged {
		if m.kind != mapping {
			return m.pos.errorf("<< takes a mapping")
		}
		for name, value := range m.fields {
			if n.fields[name] == nil {
				n.fields[name] = value
			}
		}
	}
	return nil
}
