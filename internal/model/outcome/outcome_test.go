package outcome

import (
	"encoding/json"
	"testing"

	"github.com/topicguard/topicguard/internal/model/finding"
)

func TestWritesAddUpAndAreWorded(t *testing.T) {
	w := Writes{Values: 1200, Tombstones: 1}
	if got := w.String(); got != "1,200 values and 1 tombstone" {
		t.Errorf("got %q", got)
	}
	w.Add(Writes{Values: 34, Tombstones: 1, Reemitted: 2})
	if got := w.String(); got != "1,234 values and 2 tombstones, and 2 overtaken records again" || w.Total() != 1238 {
		t.Errorf("got %q, and %d in all", got, w.Total())
	}
}

// A script must be able to tell "none" from "not measured".
func TestJSONKeepsAZeroApartFromWhatWasNotMeasured(t *testing.T) {
	for _, c := range []struct {
		field            string
		unmeasured, zero any
	}{
		{"source_keys", Drill{}, Drill{SourceKeys: new(int64)}},
		{"key_history", Drill{}, Drill{Story: []Event{}}},
		{"offset", Event{}, Event{Example: finding.Example{Offset: new(int64)}}},
		{"gates_left", Migration{}, Migration{GatesLeft: new(int)}},
		{"writes", Migration{}, Migration{Writes: &Writes{}}},
	} {
		if hasField(t, c.unmeasured, c.field) || !hasField(t, c.zero, c.field) {
			t.Errorf("%s must be there only once it is measured", c.field)
		}
	}
}

func hasField(t *testing.T, value any, name string) bool {
	t.Helper()
	var fields map[string]any
	text, err := json.Marshal(value)
	if err != nil || json.Unmarshal(text, &fields) != nil {
		t.Fatalf("%+v makes no JSON object: %v", value, err)
	}
	_, has := fields[name]
	return has
}
