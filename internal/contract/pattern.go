package contract

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Pattern stands for many topics. In it, * and {name} match any run of characters.
type Pattern struct {
	Text string
	// literals has the text before each wildcard, and then that after the last. A * has no name.
	literals, names []string
	expression      *regexp.Regexp
}

var (
	wildcard  = regexp.MustCompile(`\*|\{[A-Za-z_][A-Za-z0-9_]*\}`)
	nameChars = regexp.MustCompile(`^[a-zA-Z0-9._-]*$`)
)

func isPattern(name string) bool { return strings.ContainsAny(name, "*{}") }

// parsePattern puts an environment's prefix before the pattern.
func parsePattern(prefix, text string) (Pattern, error) {
	p := Pattern{Text: prefix + text, literals: wildcard.Split(text, -1)}
	for _, found := range wildcard.FindAllString(text, -1) {
		name := strings.Trim(found, "*{}")
		if name != "" && slices.Contains(p.names, name) {
			return p, fmt.Errorf("it has %s twice", found)
		}
		p.names = append(p.names, name)
	}
	switch {
	case !nameChars.MatchString(strings.Join(p.literals, "")):
		return p, errors.New("besides * and {name}, it may have only the characters of a topic's name; it is not a regular expression")
	case p.names == nil:
		return p, errors.New("it has no * and no {name}, so it belongs under topics")
	case slices.Contains(p.literals[1:len(p.names)], ""):
		return p, errors.New("two wildcards need something between them")
	}
	p.literals[0] = prefix + p.literals[0]
	quoted := make([]string, len(p.literals))
	for i, literal := range p.literals {
		quoted[i] = regexp.QuoteMeta(literal)
	}
	var err error
	p.expression, err = regexp.Compile("^" + strings.Join(quoted, "([a-zA-Z0-9._-]*?)") + "$")
	return p, err
}

// Matches takes a topic that starts with an underscore only if the pattern does, since those are the brokers' and the tools' own.
func (p Pattern) Matches(name string) bool {
	first, last := p.literals[0], p.literals[len(p.names)]
	if !strings.HasPrefix(name, first) || !strings.HasSuffix(name, last) || first == "" && strings.HasPrefix(name, "_") {
		return false
	}
	return p.expression.MatchString(name)
}

// values returns what each {name} stands for in a topic that matches. An earlier one takes as little as it can.
func (p Pattern) values(topic string) map[string]string {
	values := map[string]string{}
	for i, value := range p.expression.FindStringSubmatch(topic)[1:] {
		values[p.names[i]] = value
	}
	return values
}

// AsGlob turns each {name} in a text into *.
func AsGlob(text string) string { return wildcard.ReplaceAllString(text, "*") }

// overlap reports whether some name fits both of two globs.
func overlap(a, b string) bool {
	// reached[j] says that the part of a so far can end where b has j characters behind it.
	reached := make([]bool, len(b)+1)
	reached[0] = true
	for i := 0; ; i++ {
		starA, next := i < len(a) && a[i] == '*', make([]bool, len(b)+1)
		for j := range reached {
			if !reached[j] {
				continue
			}
			starB := j < len(b) && b[j] == '*'
			if starA || starB {
				next[j] = true
			}
			if j < len(b) && (starA || starB) {
				reached[j+1] = true
			} else if j < len(b) && i < len(a) && (a[i] == b[j] || a[i] == '?' || b[j] == '?') {
				next[j+1] = true
			}
		}
		if i == len(a) {
			return reached[len(b)]
		}
		reached = next
	}
}
