package compose

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/record/serde"
)

// maxNamed is how many fields a refusal names.
const maxNamed = 3

// unknownFields is where a decoded Protobuf message has the fields that its schema lacks.
const unknownFields = "@unknown"

// checkCovered refuses to make the object at a path, unless the fields give all that the samples have in it.
func (c *Composer) checkCovered(path []string, fields []field) error {
	if missing := c.uncovered(c.seen.at(path...), path, fields); missing != nil {
		return unknown("the source does not cover %s", phrase.List(slices.Compact(missing), maxNamed))
	}
	return nil
}

func (c *Composer) uncovered(s *shape, path []string, fields []field) (missing []string) {
	if slices.ContainsFunc(fields, func(f field) bool { return within(path, f.path) }) {
		// The drill does not compare what is ignored, so the source is no authority on it.
		for _, ignored := range c.ignored {
			if within(ignored, path) && c.seen.at(ignored...) != nil {
				missing = append(missing, pathName(ignored))
			}
		}
		return missing
	}
	leadsOn := slices.ContainsFunc(fields, func(f field) bool { return within(f.path, path) })
	if s.has(jx.Array) || !leadsOn && (path != nil || !s.has(jx.Object)) {
		return []string{safeName(path)}
	}
	if s == nil {
		return nil
	}
	for _, name := range s.names {
		missing = append(missing, c.uncovered(s.fields[name], append(slices.Clip(path), name), fields)...)
	}
	return missing
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z_]*[0-9]{0,2}$`)

// safeName names a field that was met in a record. The keys of a map are the user's data.
func safeName(path []string) string {
	switch {
	case slices.Contains(path, unknownFields):
		return "the fields that the schema does not know"
	case slices.ContainsFunc(path, func(name string) bool { return !identifier.MatchString(name) }):
		return "some fields"
	}
	return pathName(path)
}

// withIgnored returns an edit's JSON with the ignored parts of the present value put back.
func (c *Composer) withIgnored(e serde.Edit, present *record) []byte {
	json := e.JSON
	for _, path := range c.ignored {
		if !within(path, e.Path) || typeOf(json) == jx.Null {
			continue
		}
		if kept, ok := splice(json, path[len(e.Path):], find(present.Written, path)); ok {
			json = kept
		}
	}
	return json
}

// checkKept refuses a value in which a reader would see any change but in the written fields.
// A later schema may drop a field, and a member of a Protobuf oneof unsets the others.
func (c *Composer) checkKept(before, after *record, written []field) error {
	lost, isLost := changed(before.Plain, after.Plain, nil, written)
	for _, path := range c.ignored {
		was := find(before.Plain, path)
		if !isLost && was != nil && !bytes.Equal(was, find(after.Plain, path)) {
			lost, isLost = changed(was, find(after.Plain, path), path, nil)
		}
	}
	if isLost {
		return unknown("writing the row would lose %s", safeName(lost))
	}
	return nil
}

// changed returns the first place where two values differ, apart from the written fields.
func changed(before, after []byte, path []string, written []field) ([]string, bool) {
	if bytes.Equal(before, after) {
		return nil, false
	}
	if slices.ContainsFunc(written, func(f field) bool { return within(path, f.path) }) {
		return []string{unknownFields}, bytes.Contains(before, []byte(`"`+unknownFields+`":`))
	}
	was, is := members(before), members(after)
	isMade := len(was) == 0 && slices.ContainsFunc(written, func(f field) bool { return within(f.path, path) })
	if isMade || before == nil && typeOf(after) == jx.Null {
		return nil, false
	}
	if len(was) == 0 || typeOf(before) != typeOf(after) {
		return path, true
	}
	olds, news := byName(was), byName(is)
	for _, m := range slices.Concat(was, is) {
		if lost, isLost := changed(olds[m.name], news[m.name], append(slices.Clip(path), m.name), written); isLost {
			return lost, true
		}
		delete(olds, m.name)
		delete(news, m.name)
	}
	return nil, false
}

func byName(all []member) map[string][]byte {
	values := make(map[string][]byte, len(all))
	for _, m := range all {
		values[m.name] = m.value
	}
	return values
}
