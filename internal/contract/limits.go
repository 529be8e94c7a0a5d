package contract

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// Limits on one file. A contract of 5,000 topics without profiles has about 60,000 values.
const (
	maxFileBytes = 32 << 20  // also of its text once aliases are expanded
	maxValues    = 2_000_000 // after aliases are expanded
	maxDepth     = 100       // the schemas of Kubernetes resources go some 40 deep
	maxProfiles  = 100       // in one chain
)

// maxForeignKeys bounds what profiles multiply: each such key is a finding on each topic that has it.
const maxForeignKeys = 200_000

// checkMarks refuses a file of too many values before the YAML library spends gigabytes on it.
func checkMarks(f File) error {
	marks := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", "? "} {
		marks += bytes.Count(f.Data, []byte(mark))
	}
	if marks > maxValues {
		return fmt.Errorf("%s has more than %s lines and items, the limit for a contract file", f.Name, phrase.Number(maxValues))
	}
	return nil
}

// An extent is the size of a value with its aliases expanded.
type extent struct{ values, bytes, depth int }

func (e extent) fits() bool {
	return e.values <= maxValues && e.bytes <= maxFileBytes && e.depth <= maxDepth
}

// A meter sizes a file's documents without expanding them: it measures each anchor once.
type meter struct {
	total   extent
	anchors map[*yaml.Node]extent
}

func (m *meter) add(doc *yaml.Node) error {
	e := m.measure(doc)
	if m.total = (extent{m.total.values + e.values, m.total.bytes + e.bytes, e.depth}); !m.total.fits() {
		return fmt.Errorf("the file has more than %s values, %d MiB or %d levels once its aliases are expanded", phrase.Number(maxValues), maxFileBytes>>20, maxDepth)
	}
	return nil
}

func (m *meter) measure(y *yaml.Node) extent {
	if y.Kind == yaml.AliasNode {
		if e, ok := m.anchors[y.Alias]; ok {
			return e
		}
		return extent{depth: maxDepth + 1} // it stands inside its own anchor
	}
	e := extent{values: 1, bytes: len(y.Value)}
	for i, child := range y.Content {
		c := m.measure(child)
		if y.Kind == yaml.MappingNode && i%2 == 0 {
			c.values-- // a name is no value
		}
		if e = (extent{e.values + c.values, e.bytes + c.bytes, max(e.depth, c.depth+1)}); !e.fits() {
			break
		}
	}
	if y.Anchor != "" {
		m.anchors[y] = e
	}
	return e
}
