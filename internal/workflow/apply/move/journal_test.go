package move

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
)

func TestAStoredEntryOpensWhole(t *testing.T) {
	sample, err := os.ReadFile("../../../cli/testdata/v1/move.json")
	if err != nil {
		t.Fatal(err)
	}
	b, err := parseEntry(sample)
	if again, _ := json.Marshal(entry{1, b}); err != nil || !bytes.Equal(again, bytes.TrimSpace(sample)) {
		t.Fatalf("%s, %v", again, err)
	}
}

func TestAnyOtherRecordIsNotTakenForAFinishedMove(t *testing.T) {
	for _, value := range []string{"", "{}", "text", `{"topicguard_move":2}`, `{"topicguard_move":1,"batch":7}`} {
		if _, err := parseEntry([]byte(value)); err == nil {
			t.Errorf("%q opens", value)
		}
	}
}
