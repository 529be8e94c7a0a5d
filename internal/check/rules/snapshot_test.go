package rules

import (
	"bytes"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

func written(t testing.TB, s *cluster.Snapshot) string {
	var file bytes.Buffer
	if err := s.Write(&file); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(file.String()), "")
}

// Whatever opens as a snapshot can be judged, and is judged alike once it is saved again.
func FuzzSnapshot(f *testing.F) {
	whole := written(f, healthy())
	for _, seed := range []string{whole, whole[:200], `{"topicguard_snapshot":1,"topics":null,"groups":{"g":{"exists":true,"positions":{"t":null}}}}`} {
		f.Add(seed)
	}
	c, err := contract.Parse([]contract.File{{Name: "c.yaml", Data: []byte("version: 1\ncluster: {disk: 1GiB}\n" + state + "\n" + reader)}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := cluster.Parse([]byte(text))
		if err != nil {
			return
		}
		var file bytes.Buffer
		if s.Write(&file) != nil {
			return // Go reads some time zones that it does not write
		}
		again, err := cluster.Parse(file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		if first, second := briefs(Check(c, s, Selection{}, today)), briefs(Check(c, again, Selection{}, today)); first != second {
			t.Errorf("first %s, then %s", first, second)
		}
	})
}

func TestADamagedSnapshotIsRefused(t *testing.T) {
	whole := written(t, healthy())
	for name, text := range map[string]string{
		"a partition twice":   strings.Replace(whole, `{"id":1,`, `{"id":0,`, 1),
		"a negative id":       strings.Replace(whole, `{"id":0,`, `{"id":-1,`, 1),
		"too many partitions": strings.Replace(whole, `"partition_count":2`, `"partition_count":1000001`, 1),
		"nesting":             `{"topicguard_snapshot":1,"x":` + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001) + "}",
	} {
		if _, err := cluster.Parse([]byte(text)); err == nil {
			t.Errorf("%s is taken", name)
		}
	}
}
