package partitioner

import "testing"

func TestPlacementMatchesTheClients(t *testing.T) {
	for key, want := range map[string][3]int32{"21": {0, 4, 0}, "foobar": {6, 5, 0}, "abc": {3, 6, 11}} {
		for i, p := range All {
			if got := p.Place([]byte(key), 12); got != want[i] {
				t.Errorf("%s puts %q in %d, want %d", p.Name, key, got, want[i])
			}
		}
	}
}
