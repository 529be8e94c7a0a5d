package drill

import (
	"context"
	"slices"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/registry"
	"github.com/topicguard/topicguard/internal/state/compare"
)

// A Shape is what a topic's first records show of how it is written.
type Shape struct {
	KeyFormat, ValueFormat contract.Format
	Envelope               contract.Envelope
	// KeyFields and Fields are the names at the top of the keys and of the rows, sorted.
	KeyFields, Fields []string
}

// Inspect detects a topic's formats, as a drill without a contract does. It returns nil for a topic with no value to go by.
func Inspect(ctx context.Context, k *kafka.Client, schemas *registry.Client, name string) (*Shape, error) {
	c, err := Select(nil, []string{name})
	if err != nil {
		return nil, err
	}
	f, state := formats{k: k, o: Options{Registry: schemas.Apart()}, topic: c.Topics[0]}, c.Topics[0].State
	keys, values := f.sample(ctx)
	if len(keys) == 0 || len(values) == 0 {
		return nil, ctx.Err()
	}
	codecs, err := f.choose(ctx)
	if err != nil {
		return nil, err
	}
	shape := &Shape{KeyFormat: state.Key.Format, ValueFormat: state.Value.Format, Envelope: state.Value.Envelope}
	identity, _ := decode.NewKeys(state.Key, nil, nil).Through(codecs.Key).Record(keys[0])
	if shape.KeyFormat.Structured() {
		shape.KeyFields = compare.FieldNames(identity)
	}
	shape.Fields = fieldsIn(values, decode.WholeValues(state.Value, codecs.Value), compare.FieldNames)
	if slices.Contains(shape.Fields, "__deleted") {
		shape.Envelope = contract.DebeziumFlat
	}
	return shape, nil
}

// fieldsIn returns the names at the top of the rows in some values, sorted.
func fieldsIn(values [][]byte, rows *decode.Values, namesIn func(row []byte) []string) (names []string) {
	for _, value := range values {
		names = append(names, namesIn(rows.RowJSON(value))...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
