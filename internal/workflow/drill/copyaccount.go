package drill

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A copyAccount follows a drill. It counts the differences as faults of the copy, and lists them for --differences.
type copyAccount struct {
	display
	topic, name string
	rules       rules.Selection
	lines       io.Writer // nil without --differences

	wrong map[copyHeading]*counted
	// unclear has the keys that differ, and for which the topic is no truth, by the rule that they would break.
	unclear map[string]*counted
}

type copyHeading struct {
	copyCause
	fields string
	detail string // what the keys show together
}

// maxHeadings keeps a report short, however many sets of fields differ.
const maxHeadings = 20

type counted struct {
	keys     int64
	examples []finding.Example
}

func count[K comparable](all *map[K]*counted, under K, e finding.Example) {
	if *all == nil {
		*all = map[K]*counted{}
	}
	c := cmp.Or((*all)[under], &counted{})
	(*all)[under] = c
	c.keys++
	if len(c.examples) < maxExamples {
		c.examples = append(c.examples, e)
	}
}

func (*copyAccount) Record(*replay.Record, *keytable.Entry) {}
func (*copyAccount) Aborted(*replay.Record) error           { return nil }
func (*copyAccount) Finished(context.Context, Sides)        {}

func (a *copyAccount) Found(d compare.Difference) error {
	cause, ok := copyCauseOf(d.Cause)
	if !ok || !a.rules.Has(cause.rule) {
		return nil
	}
	e := ofCopy(a.example(d))
	if unclear(d) {
		count(&a.unclear, cause.rule, e)
		return nil
	}
	h := copyHeading{cause, phrase.List(d.Fields, 6), strings.ReplaceAll(d.Pattern.Detail, "the source", "the copy")}
	if h.fields != "" && a.wrong[h] == nil && len(a.wrong) >= maxHeadings {
		h.fields = "other fields"
	}
	count(&a.wrong, h, e)
	if a.lines == nil {
		return nil
	}
	return json.NewEncoder(phrase.PrintableJSON(a.lines)).Encode(line{Topic: a.topic, Copy: a.name, Rule: cause.rule, Cause: cause.id, Example: e})
}

// ofCopy says that an example's row is a copy's, and not the source's.
func ofCopy(e finding.Example) finding.Example {
	e.CopyValue, e.SourceValue = e.SourceValue, nil
	if e.OffsetIn != "" {
		e.OffsetIn = "copy"
	}
	return e
}

// report gives one finding for each cause.
func (a *copyAccount) report(g *gates) {
	for _, h := range slices.SortedFunc(maps.Keys(a.wrong), a.order) {
		c, noun := a.wrong[h], "key"
		if h.copyCause == copyCauses[compare.Keyless] {
			noun = "row"
		}
		f := finding.Finding{Count: c.keys, Cause: h.id, Certainty: "likely", Examples: c.examples}
		f.Message = strings.TrimSpace(fmt.Sprintf("%s: %s %s", phrase.Count(c.keys, noun), h.text, h.fields)) + h.detail
		if h.proven {
			f.Certainty = "proven"
		}
		g.add(h.rule, f)
	}
	for _, id := range copyRules {
		if c := a.unclear[id]; c != nil {
			f := finding.Finding{Count: c.keys, Examples: c.examples, Fix: "Drill the topic itself, without --copy, and follow that advice first."}
			g.unknown(f, "the copy differs on keys for which the topic has no clear value: they are split, do not decode, or end in a faulty record", id)
		}
	}
}

func (a *copyAccount) order(x, y copyHeading) int {
	return cmp.Or(
		cmp.Compare(slices.Index(copyRules, x.rule), slices.Index(copyRules, y.rule)),
		cmp.Compare(a.wrong[y].keys, a.wrong[x].keys),
		cmp.Compare(x.text+x.fields, y.text+y.fields),
	)
}
