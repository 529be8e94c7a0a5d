package test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOneKeyShowsWhatChangedAndWhatIsLeftOut(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(2)
	w.state("")
	var old []string
	for n := range 1005 {
		old = append(old, fmt.Sprintf(`p1:a={"n":%d}`, n))
	}
	w.putAt("@s", time.Now().Add(-time.Hour), old...)
	long := strings.Repeat("x", 400)
	w.put(`a={"n":1004.0,"to":{"city":"Bonn"},"note":"`+long+`1"}`, `a={"to":{"city":"Köln"},"note":"`+long+`2"}`)

	events := w.drill("--key a").Drills[0].Story
	last := events[len(events)-1]
	if len(events) != 1000 || events[0].Earlier != 7 || *last.Partition != 0 || len(last.Changes) != 3 {
		t.Errorf("%d events after %d, and the last is %+v", len(events), events[0].Earlier, last)
	}
	text := strings.Join(strings.Fields(w.drill("--key a --format text").stdout), " ")
	w.contains(text, "987 earlier records not shown", "n: 1003 -> 1004", "more characters)", "n: 1004.0 -> absent", `/to/city: "Bonn" -> "Köln"`, `x1" -> (381 characters) ...`)
	if strings.Contains(text, "1004 -> 1004.0") {
		t.Error(text)
	}
}
