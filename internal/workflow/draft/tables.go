package draft

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/record/registry"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/schemes"
	"github.com/topicguard/topicguard/internal/workflow/drill"
)

// A Database is the one whose tables the topics may stand for.
type Database struct {
	URL      string // with ${VAR} unexpanded
	Getenv   func(string) string
	Registry *registry.Client
}

// AddStates gives each compacted topic that is named after a table its state section. Its error is a mistake of the user's.
func (d *Draft) AddStates(ctx context.Context, k *kafka.Client, db Database) error {
	expanded, err := contract.Source{URL: db.URL}.Expand(db.Getenv)
	if err != nil {
		return err
	}
	tables, err := schemes.Tables(ctx, source.Config{Location: schemes.Parse(expanded, ""), Timeout: k.Timeout}, func(table source.Table) bool {
		return slices.ContainsFunc(d.Topics, func(t *contract.Topic) bool { return likeness(t.Name, table) > 0 })
	})
	if mistake.Is(err) {
		return err
	}
	if err != nil {
		d.Gaps = append(d.Gaps, "reading the tables: "+err.Error())
	} else {
		d.pair(ctx, k, db, tables)
	}
	return nil
}

func (d *Draft) pair(ctx context.Context, k *kafka.Client, db Database, tables []source.Table) {
	p := pairing{url: d.withoutPassword(db.URL), states: map[string]contract.DraftState{}, notes: map[string][]string{}}
	empty := map[string]source.Table{}
	for _, t := range d.Topics {
		table, ok := p.tableOf(t, tables)
		if !ok {
			continue
		}
		switch shape, err := drill.Inspect(ctx, k, db.Registry, t.Name); {
		case err != nil:
			d.Gaps = append(d.Gaps, t.Name+": "+err.Error())
		case shape == nil:
			empty[t.Name] = table
		default:
			p.add(t.Name, table, *shape)
		}
	}
	p.addEmpty(empty)
	for _, what := range slices.Sorted(maps.Keys(p.notes)) {
		d.note(what, p.notes[what])
	}
	if d.found.States = p.states; len(p.states)+len(p.notes) == 0 {
		d.Notes = append(d.Notes, "no topic's name ends in the name of a table")
	}
}

// passwordVariable matches a variable in a password's place.
var passwordVariable = regexp.MustCompile(`(:|\w+=)\$\{[^}]*\}`)

// withoutPassword returns the URL for a file that will be committed.
func (d *Draft) withoutPassword(given string) string {
	if rest := passwordVariable.ReplaceAllString(given, ""); phrase.Redact(rest) == rest {
		return given
	}
	d.Notes = append(d.Notes, "the source's url has a password, so the draft takes it from SOURCE_URL; set that variable")
	return "${SOURCE_URL}"
}
