//go:build unix

package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/test/testenv"
)

func TestCheckAndWatchFailWhileTheNewestDrillFails(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1", "b=1")
	db := w.rows("db", "a=1", "b=1")
	w.state(plainSource)
	history := " --history " + w.path("history")
	check := "check --only state" + history
	w.drill(history).exits(0)
	w.run(check).exits(0)
	x := w.watch("--only state" + history)
	defer x.stop()
	x.shows("/metrics", passing)

	w.exec(db, "delete from t where k = 'b'")
	w.drill(history).exits(1)
	w.run(check).exits(1).finds("error state/failing @s").says("drill/stale")
	x.shows("/metrics", `rule="state/failing",topic="@s"} 1`)
	x.shows("/metrics", `topicguard_verdict{verdict="fail"} 1`)

	w.drill(history + " --skip drill/stale,drill/key-count").exits(0)
	w.run(check).exits(1).finds("error state/failing @s")
	w.rows("store", "a=1", "b=1") // a consumer's store agrees with the topic, and both are wrong
	w.drill(history + " --source sqlite:" + w.path("store")).exits(0)
	w.run(check).exits(1).finds("error state/failing @s")
	w.drill(history + " --source kafka:@absent").exits(3)
	w.run(check).exits(3).finds("unknown state/failing @s")

	w.put("b=∅")
	w.drill(history).exits(0)
	w.run(check).exits(0)
	x.shows("/metrics", passing)

	w.drill(history + " --timeout 100ms -b " + testenv.FreeAddr()).exits(3)
	w.run(check).exits(3).finds("unknown state/failing @s")
	w.runArgs(w.Context(), nil, "drill", "--history", w.path("history"), "--rebuild", "exit 7").exits(7)
	w.run(check).exits(1).finds("error state/failing @s")
	if r := w.run("check --only state/failing"); r.exit == 0 {
		t.Errorf("it passed with no history: %s", r)
	}
}

func TestADrillWithNoSourceSaysSoAndClearsNoFailedComparison(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1")
	w.state("")
	history := " --history " + w.path("history")
	w.drill(history).exits(0)
	files, _ := filepath.Glob(w.path("history/*"))
	if text, err := os.ReadFile(files[0]); err != nil || !strings.Contains(string(text), `"source_compared": false`) {
		t.Errorf("%s %v", text, err)
	}
	w.run("check --only state"+history).exits(0).advises("info state/overdue @s", "no-source")

	w.drill(history + " --source " + w.write("t.csv", "key,value\na,2\n")).exits(1)
	w.drill(history).exits(0)
	w.run("check --only state" + history).exits(1).finds("error state/failing @s")
}
