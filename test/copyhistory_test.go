//go:build unix

package test

import "testing"

func TestTheHistoryKeepsCopiesApartFromTheirTopic(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1", "b=1", "b=∅")
	w.rows("db", "a=1")
	view := w.rows("view", "a=1")
	history := " --history " + w.path("drills")
	check := func() result { return w.run("check --only state/overdue,state/failing" + history) }
	metrics := func(series ...string) {
		t.Helper()
		x := w.watch("--only topic/missing" + history)
		defer x.stop()
		for _, text := range series {
			x.shows("/metrics", "topicguard_drill_"+text)
		}
	}

	w.state(plainSource + ", " + viewCopy)
	w.drill("--copy view" + history).exits(0)
	check().says("no complete drill that passed")
	metrics(`verdict{copy="view",topic="@s",verdict="pass"} 1`, `verdict{topic="@s",verdict="unknown"} 1`, `timestamp_seconds{topic="@s"} 0`)

	w.drill(history).exits(0)
	w.exec(view, "insert into t values ('b', 1)")
	w.drill("--copy view" + history).exits(1)
	w.drill("--copy view --skip copy/stale" + history).exits(0)
	w.drill("--copy view=sqlite:" + w.path("db") + history).exits(0)
	check().exits(0).finds()
	metrics(`verdict{copy="view",topic="@s",verdict="fail"} 1`, `wrong_keys{copy="view",rule="copy/stale",topic="@s"} 1`,
		`verdict{topic="@s",verdict="pass"} 1`, `timestamp_seconds{topic="@s"} 1.`)

	// The topic's drill reads no copy, so it still stands when they change.
	w.state(plainSource)
	if r := check().exits(0); len(r.Findings) > 0 {
		t.Fatal(r)
	}
	w.put("c=1")
	w.drill(history).exits(1)
	metrics(`wrong_keys{rule="drill/stale",topic="@s"} 1`)
}

func TestNoDrillThatSawLessClearsACopysFailure(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put(`a={"v":1,"price":2}`)
	view, history := w.sqlite("view", "create table t (k text, v, price)", "insert into t values ('a', 1, 3)"), " --history "+w.path("drills")
	w.state(viewCopy, "waivers: [{rule: copy/missing, reason: it evicts keys}]")
	w.drill("--copy view" + history).exits(1)
	w.exec(view, "alter table t drop price")
	w.drill("--copy view" + history).exits(0).says("no column for price")
	w.exec(view, "delete from t")
	w.drill("--copy view" + history).exits(3).says("no key at all")
	x := w.watch("--only topic/missing" + history)
	defer x.stop()
	x.shows("/metrics", `topicguard_drill_wrong_keys{copy="view",rule="copy/different",topic="@s"} 1`)
}
