package finding

import "testing"

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		found              Finding
		onError, onWarning Verdict
	}{
		{Finding{Level: Error}, Fail, Fail},
		{Finding{Level: Warning}, Pass, Fail},
		{Finding{Level: Info}, Pass, Pass},
		{Finding{Level: Waived, Stakes: Error}, Pass, Pass},
		{Finding{Level: Unknown}, Undecided, Undecided},
		{Finding{Level: Unknown, Stakes: Error}, Undecided, Undecided},
		{Finding{Level: Unknown, Stakes: Warning}, Pass, Undecided},
		{Finding{Level: Unknown, Stakes: Info}, Pass, Pass},
	} {
		if a, b := Decide([]Finding{c.found}, Error), Decide([]Finding{c.found}, Warning); a != c.onError || b != c.onWarning {
			t.Errorf("%s with stakes %q: %s, and %s with --fail-on warning", c.found.Level, c.found.Stakes, a, b)
		}
	}
}
