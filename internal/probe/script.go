package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/topicguard/topicguard/internal/admit"
	"github.com/topicguard/topicguard/internal/contract"
)

// A step is one record under the reserved key. A nil value is a tombstone.
type step struct {
	name  string
	value []byte
}

// A script is all that a probe writes.
type script struct {
	key   []byte
	steps []step
}

const mainSteps = 6

var emptyValues = map[contract.Format]string{contract.JSON: "{}", contract.Int32: "0", contract.Int64: "0"}

// newScript refuses records that a drill would find fault with.
func newScript(s *contract.State, rounds int) (script, error) {
	spec, gate := s.Probe, admit.New(s)
	switch {
	case spec.Key == "" || len(spec.Values) == 0 || len(spec.Values) > 2:
		return script{}, errors.New("it needs a key, and two values: one to create it with, and one to update it to")
	case spec.Observe.URL == "" && spec.Observe.Query != "":
		return script{}, errors.New("observe has a query and no url")
	}
	key, err := admit.Encode(s.Key.Format, spec.Key)
	if err != nil {
		return script{}, fmt.Errorf("key: %w", err)
	}
	if refusal := gate.Spelling(key); refusal != nil {
		return script{}, refusal
	}
	emptyText := emptyValues[s.Value.Format]
	if spec.Empty.IsStated() {
		emptyText = spec.Empty.Value
	}
	first, errFirst := value(s, gate, "values", spec.Values[0])
	second, errSecond := value(s, gate, "values", spec.Values[len(spec.Values)-1])
	empty, errEmpty := value(s, gate, "empty", emptyText)
	steps := []step{{"create", first}, {"update", second}, {"empty value", empty}, {"delete", nil}, {"re-create", first}, {"delete", nil}}
	if spec.Observe.URL != "" {
		// A consumer that is merely late also still holds the key after the empty value.
		// One that gains the key from it has proved that it takes it for a value.
		steps = append(steps, step{"re-create empty", empty}, step{"delete", nil})
		steps = append(steps, slices.Repeat(steps[4:mainSteps], rounds-1)...)
	}
	return script{key, steps}, cmp.Or(errFirst, errSecond, errEmpty)
}

func value(s *contract.State, gate *admit.Gate, field, text string) ([]byte, error) {
	raw, err := admit.Encode(s.Value.Format, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	if refusal := gate.Value(raw); refusal != nil {
		return nil, fmt.Errorf("%s: %w", field, refusal)
	}
	if gate.SoftDeletes(raw) {
		return nil, fmt.Errorf("%s: the value meets value.deleted_when, so it is no live state", field)
	}
	return raw, nil
}
