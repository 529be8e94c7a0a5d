package history

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/model/finding"
)

func FuzzParse(f *testing.F) {
	const run = `{"topicguard_drill":1,"topic":"t","time":"2027-03-01T00:00:00+02:00","verdict":"pass","complete":true,"seconds":1.5,"lagging":[1]}`
	for _, seed := range []string{run, run[:60], run + run, `{"topicguard_drill":2}`, `{"topicguard_drill":1}`, "null"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := parse(data)
		if err != nil {
			return
		}
		if !json.Valid(data) || run.Version != fileVersion {
			t.Fatalf("%s is taken for a whole result", data)
		}
		h := &History{runs: []Run{run}}
		if _, passed := h.LastPass(run.Topic, ""); passed != (run.Complete && run.Verdict == finding.Pass) {
			t.Errorf("%s counts as a pass: %v", data, passed)
		}
		if baseline := h.Baseline(run.Topic, "", func(r Run) float64 { return r.Seconds }); baseline < 0 {
			t.Errorf("%s gives the baseline %v", data, baseline)
		}
	})
}

func TestAFilePastTheLimitIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "t"+suffix), make([]byte, 16<<20+1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "larger than 16 MiB") {
		t.Error(err)
	}
}
