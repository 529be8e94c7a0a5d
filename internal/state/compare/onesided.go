package compare

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

// manyOneSided is how many keys on one side only say more about the contract than about themselves.
const manyOneSided = 10

// OneSided counts the keys that only the topic has, and those that only the source has. The zero value is empty.
type OneSided struct {
	inTopic, inSource int64
	// An identity from each side.
	topicKey, sourceKey []byte
}

// Add counts a key that is stale or missing.
func (o *OneSided) Add(cause Cause, identity []byte) {
	count, sample := &o.inSource, &o.sourceKey
	if cause == NeverDeleted {
		count, sample = &o.inTopic, &o.topicKey
	}
	*count++
	if *sample == nil {
		*sample = bytes.Clone(identity)
	}
}

// Suspicion names the part of the contract that is likely wrong, if most keys are on one side only. Otherwise it is empty.
func (o *OneSided) Suspicion(format contract.Format, liveKeys int64) string {
	oneSided, all := o.inTopic+o.inSource, liveKeys+o.inSource
	if 2*oneSided <= all {
		return ""
	}
	if shape := o.shapesDiffer(format); shape != "" {
		return shape
	}
	switch {
	case oneSided < manyOneSided:
		return ""
	case o.inTopic > 4*o.inSource:
		return "the source lacks most of the topic's keys, so see source.url, source.table and source.where, and whether a TRUNCATE or a failed load left it short"
	case o.inSource > 4*o.inTopic:
		return "the topic lacks most of the source's keys, so see source.url, source.table and source.where, and that a first snapshot was published"
	}
	return "the two sides spell their keys differently, so see source.key, key.format and key.template"
}

// shapesDiffer says why no key of the topic can equal one of the source, where a key of each shows that.
func (o *OneSided) shapesDiffer(format contract.Format) string {
	inTopic, inSource := FieldNames(o.topicKey), FieldNames(o.sourceKey)
	switch {
	case inTopic == nil || o.sourceKey == nil:
		return ""
	case !format.Structured() && inSource == nil:
		return fmt.Sprintf("the records' keys are JSON objects, and key.format is %s", format)
	}
	if lacking := without(inSource, inTopic); len(lacking) > 0 {
		return fmt.Sprintf("source.key names %s, and the records' keys have %s", phrase.List(lacking, 4), phrase.List(inTopic, 4))
	}
	if extra := without(inTopic, inSource); len(extra) > 0 {
		return fmt.Sprintf("the records' keys have %s, which source.key lacks", phrase.List(extra, 4))
	}
	return ""
}

// FieldNames returns the sorted names in an identity that is a JSON object, and nil for any other.
func FieldNames(identity []byte) []string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(identity, &fields) != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(fields))
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
