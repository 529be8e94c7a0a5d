package compare

import (
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

func TestProblems(t *testing.T) {
	type copies = []keytable.Entry
	alone, compared := Judge{}, Judge{Compared: true}
	off, deleted := keytable.Entry{Flags: keytable.OffPartitioner}, keytable.Entry{Partition: 1, Flags: keytable.Tombstone}
	for name, c := range map[string]struct {
		judge Judge
		key   Key
		want  []Cause
	}{
		"two rows have no one value": {compared, Key{Copies: copies{{Digest: 1}}, Rows: 2, Digest: 2}, []Cause{Duplicate}},
		"a bad value never matches": {Judge{Compared: true, Silenced: map[string]bool{rules.DrillUndecodable: true}},
			Key{Copies: copies{{Flags: keytable.BadValue}}, Rows: 1}, []Cause{BadValue, FieldsDiffer}},
		"a split explains the partition": {alone, Key{Copies: copies{off, {Partition: 1}}}, []Cause{LiveTwice}},
		"a waived one does not": {Judge{Silenced: map[string]bool{rules.DrillSplitKey: true}},
			Key{Copies: copies{off, deleted, {Partition: 2}}}, []Cause{LiveTwice, TombstoneElsewhere, OffPartitioner}},
		"nor does a spelling":         {alone, Key{Copies: copies{off, {Partition: 1, Spelling: 1}}}, []Cause{SpelledTwice, OffPartitioner}},
		"a split explains no more":    {alone, Key{Copies: copies{{Flags: keytable.Regressed}, {Partition: 1}}}, []Cause{LiveTwice, Regression}},
		"only deletes are split":      {alone, Key{Copies: copies{{Spelling: 1}, {Flags: keytable.Tombstone}, deleted}}, []Cause{TombstoneMisspelled}},
		"a placeholder":               {alone, Key{Copies: copies{{Flags: keytable.Toasted}}}, []Cause{ToastedAlone}},
		"one in a deleted row":        {alone, Key{Copies: copies{{Flags: keytable.Toasted | keytable.SoftDeleted}}}, nil},
		"one that the source judges":  {compared, Key{Copies: copies{{Flags: keytable.Toasted}}, Rows: 1, Digest: 1}, []Cause{FieldsDiffer}},
		"one that the source has too": {compared, Key{Copies: copies{{Flags: keytable.Toasted}}, Rows: 1}, []Cause{ToastedAlone}},
	} {
		var got []Cause
		for _, p := range c.judge.Problems(c.key) {
			got = append(got, p.Cause)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestEveryCauseFailsADrill(t *testing.T) {
	for cause := NeverDeleted; int(cause) < len(causes); cause++ {
		for _, envelope := range []contract.Envelope{contract.NoEnvelope, contract.Debezium} {
			var tally Tally
			tally.Add(Difference{Cause: cause}, finding.Example{})
			topic := &contract.Topic{State: contract.DefaultState()}
			topic.State.Value.Envelope = envelope
			found, about := tally.Findings(topic, 1), causes[cause]
			if len(found) != 1 || found[0].Level != finding.Error || (found[0].Certainty == "proven") != about.proven {
				t.Fatalf("%s: %+v", about.id, found)
			}
			if _, declared := rules.Must(about.rule).Cause(about.id); !declared {
				t.Errorf("%s does not declare the cause %s", about.rule, about.id)
			}
			more, has := underDebezium[cause]
			if has && strings.HasSuffix(found[0].Fix, more.fix) != (envelope == contract.Debezium) {
				t.Errorf("%s under %q: %+v", about.id, envelope, found[0])
			}
		}
	}
}
