package migrate

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func storeWith(t *testing.T, data []byte) store {
	s := store{t.TempDir(), "m"}
	if err := os.WriteFile(s.path(), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

func FuzzAnUpdateLosesNothing(f *testing.F) {
	released, err := os.ReadFile("../../cli/testdata/v1/m.migration.json")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{released, released[:len(released)/2], append([]byte("<<<<<<< HEAD\n"), released...), []byte(`{"topicguard_migration":2}`), {}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s := storeWith(t, data)
		before, unreadable := s.read()
		if _, err := s.update(&ledger{}, func(*ledger) {}); err != nil || unreadable != nil {
			if kept, _ := os.ReadFile(s.path()); err == nil || !bytes.Equal(kept, data) {
				t.Fatalf("%q was replaced with %q", data, kept)
			}
			return
		}
		after, err := s.read()
		was, _ := json.Marshal(before)
		is, _ := json.Marshal(after)
		if err != nil || !bytes.Equal(was, is) && len(before.Verifies) <= maxVerifies {
			t.Errorf("%s became %s, %v", was, is, err)
		}
	})
}

func TestARecordPastTheLimitIsRefused(t *testing.T) {
	if _, err := storeWith(t, make([]byte, 16<<20+1)).read(); err == nil || !strings.Contains(err.Error(), "larger than 16 MiB") {
		t.Error(err)
	}
}
