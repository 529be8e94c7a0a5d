package drill

import (
	"slices"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compare"
	"github.com/topicguard/topicguard/internal/state/fold"
)

var byReason = [...]compare.Cause{
	decode.Unexplained: compare.FieldsDiffer, decode.NullCell: compare.NullCell, decode.Defaulted: compare.Defaulted,
	decode.Absent: compare.Absent, decode.NamedOtherwise: compare.NamedOtherwise, decode.Encoded: compare.Encoded,
}

// refine narrows a cause that hashes gave, now that the key's records are at hand. The rule stays the same.
func (r *run) refine(l look, p compare.Problem, record *fold.Note) (_ compare.Cause, fields []string) {
	switch {
	case p.Cause == compare.FieldsDiffer && l.diff == nil:
		return p.Cause, []string{"value"}
	case record == nil:
	case p.Cause == compare.FieldsDiffer:
		if p.At.Is(fold.Toasted) {
			return compare.Toasted, l.diff.Fields
		} else if _, isTable := r.truth.(*table); isTable && r.topic.State.Value.Envelope != contract.Debezium && r.values.Operation(record.Value) != "" {
			return compare.Enveloped, nil
		}
		return byReason[l.diff.Reason], l.diff.Fields
	case p.Cause == compare.BadKey && r.keys.Unknown(record.Key), p.Cause == compare.BadValue && r.values.Unknown(record.Value):
		return compare.UnknownSchema, nil
	case p.Cause == compare.SpelledTwice, p.Cause == compare.TombstoneMisspelled:
		if slices.ContainsFunc(l.notes, func(n fold.Note) bool {
			return n.Kind == recordNote && r.keys.SchemaOf(n.Key) != r.keys.SchemaOf(record.Key)
		}) {
			return compare.TwoSchemas, nil
		}
	}
	return p.Cause, nil
}
