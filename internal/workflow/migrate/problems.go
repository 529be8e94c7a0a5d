package migrate

import (
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// The causes, beside those of an unmapped key.
const (
	collision      = "collision"
	scattered      = "scattered"
	missingNew     = "missing"
	staleNew       = "stale"
	otherValue     = "value"
	otherVersion   = "version"
	overtaken      = "overtaken"
	noOldKey       = "no-old-key"
	severalOldKeys = "several-old-keys"
	erasedUnmapped = "erased-unmapped"
	splitOld       = "split"
	withheld       = "withheld"
	notCreated     = "not-created"
	expired        = "expired"
	notRestored    = "not-restored"
	tooLarge       = "too-large"
)

var causes = map[string]struct {
	rule string
	side side
	text string
}{
	notInMapping:   {rules.MigrateUnmapped, oldSide, "live, and not in the mapping"},
	mappedTwice:    {rules.MigrateUnmapped, oldSide, "mapped to more than one new key"},
	illegalKey:     {rules.MigrateUnmapped, oldSide, "mapped to a new key that is null, ambiguous, or off its format or pattern"},
	noSide:         {rules.MigrateUnmapped, oldSide, "matching both or neither of old_pattern and new_pattern; migrate never touches these"},
	noOldKey:       {rules.MigrateUnmapped, newSide, "live under a new key that has no old one"},
	severalOldKeys: {rules.MigrateUnmapped, newSide, "live under a new key for which the mapping has several old ones, and nothing says which"},
	erasedUnmapped: {rules.MigrateUnmapped, oldSide, "erased by retire and not in the mapping, so perhaps deleted since; they stay in its saved file"},
	splitOld:       {rules.MigrateDiffers, oldSide, "in several partitions or spellings; every live copy counts, whatever tombstone lies elsewhere"},
	withheld:       {rules.MigrateDiffers, newSide, "deleted under the old key, and kept: a producer wrote the new one, and an unmapped key may be its new name"},
	notCreated:     {rules.MigrateDiffers, oldSide, "live under the old key only, and not written: since the cutover a producer may have deleted the new one"},
	expired:        {rules.MigrateDiffers, newSide, "live under the new key, while the old topic may have lost its record to retention"},
	notRestored:    {rules.MigrateDiffers, oldSide, "erased by retire, and not restored: the new topic has no record of it, and may have lost one"},
	collision:      {rules.MigrateCollision, oldSide, "a new key that several live old keys map to"},
	scattered:      {rules.MigrateDiffers, newSide, "live in another partition or spelling than the contract gives, so the key would be split"},
	missingNew:     {rules.MigrateDiffers, oldSide, "live under the old key, and not under the new one"},
	staleNew:       {rules.MigrateDiffers, newSide, "live under the new key, and under no old one"},
	otherValue:     {rules.MigrateDiffers, newSide, "the two sides have other values"},
	otherVersion:   {rules.MigrateDiffers, newSide, "the two sides have other versions"},
	overtaken:      {rules.MigrateDiffers, newSide, "a producer's record was overtaken, and is not yet written again"},
}

const maxExamples = 5

type problem struct {
	count    int64
	examples []finding.Example
}

func (p *problem) add(example func() finding.Example) {
	p.count++
	if len(p.examples) < maxExamples {
		p.examples = append(p.examples, example())
	}
}

// problems counts keys by cause.
type problems map[string]*problem

func (ps *problems) add(cause string, example func() finding.Example) {
	if *ps == nil {
		*ps = problems{}
	}
	if (*ps)[cause] == nil {
		(*ps)[cause] = &problem{}
	}
	(*ps)[cause].add(example)
}

// forget takes one key out of a count. Its example may have been among those kept, so they go too.
func (ps problems) forget(cause string) {
	if p := ps[cause]; p != nil {
		if p.count, p.examples = p.count-1, nil; p.count == 0 {
			delete(ps, cause)
		}
	}
}

func (r *run) example(rec record, of side) func() finding.Example {
	return func() finding.Example {
		e, keys := finding.Example{Partition: new(rec.partition), Offset: new(rec.offset)}, r.oldKeys
		if of == newSide {
			keys = r.newKeys
		}
		if r.o.ShowData {
			e.Key = new(keys.Show(rec.key))
		}
		return e
	}
}

// tell turns problems into findings.
func (r *run) tell(ps problems) {
	for _, cause := range slices.Sorted(maps.Keys(ps)) {
		about, p := causes[cause], ps[cause]
		f := finding.Finding{Topic: r.m.From, Cause: cause, Certainty: "proven", Count: p.count, Examples: p.examples, Message: phrase.Count(p.count, "key") + ": " + about.text}
		if about.side == newSide {
			f.Topic = r.m.To
		}
		switch cause {
		case collision:
			if r.m.Collisions != contract.Fail {
				f.Level, f.Message, f.Fix = finding.Info, f.Message+"; the "+string(r.m.Collisions)+" one wins", "Nothing, if the others' values can go."
			}
		case missingNew:
			if r.reversing || r.ledger.Retire != nil { // publish would be refused, or would bring back what was deleted
				f.Fix = "They were never published, or were deleted so long ago that the tombstone is gone. " +
					"Have the producer write each new key again, as its own store has it now, and run the step again."
			}
		case splitOld, withheld, notCreated, erasedUnmapped:
			f.Level = finding.Warning
		}
		r.add(about.rule, f)
	}
}

func (r *run) add(id string, f finding.Finding) {
	r.findings = append(r.findings, rules.Must(id).New(r.m.Pos, f))
}
