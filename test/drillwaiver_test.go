package test

import (
	"testing"

	"github.com/topicguard/topicguard/test/testenv"
)

func TestLeavingOutOneRuleSilencesNoOther(t *testing.T) {
	sideBySide(t)
	const toasted = `a={"source":{},"op":"u","before":null,"after":{"v":"__debezium_unavailable_value"}}`
	for name, c := range map[string]struct {
		state         string
		records, rows []string
		rule, cause   string // what is skipped or waived
		want          string
	}{
		"rows that share a key differ": {"", []string{"a=9"}, []string{"a=1", "a=1"}, "drill/source", "duplicate-key", "error drill/different @s"},
		"one of them differs":          {"", []string{"a=1"}, []string{"a=1", "a=2"}, "drill/source", "duplicate-key", "error drill/different @s"},
		"they are missing":             {"", []string{"b=1"}, []string{"a=1", "a=1", "b=1"}, "drill/source", "duplicate-key", "error drill/missing @s"},
		"a tombstone missed its value": {"", []string{"a=1", "p1:a=∅"}, nil, "drill/split-key", "tombstone-in-another-partition", "error drill/stale @s"},
		"a placeholder is in a value":  {"value: {envelope: debezium}, ", []string{toasted}, []string{"a=1"}, "drill/different", "toast-placeholder", "error drill/undecodable @s"},
		"two rules share a gate":       {"gates: {mismatches: 1}, ", []string{"a=2"}, []string{"a=1", "b=1"}, "drill/missing", "never-published", "error drill/different @s"},
		"two spellings and a split": {"key: {format: json}, ", []string{`{"k":7}=1`, `{"k":"7"}=1`, `p1:{"k":7}=∅`}, []string{"7=1"},
			"drill/key-spelling", "'*'", "error drill/split-key @s"},
	} {
		t.Run(name, func(t *testing.T) {
			w := fakeWorld(t)
			w.stateTopic(2)
			w.put(c.records...)
			w.rows("db", c.rows...)
			w.state(c.state + plainSource)
			w.drill("--skip drill/key-count," + c.rule).exits(1).finds(c.want)
			for _, narrowed := range []string{"", ", cause: " + c.cause} {
				w.state(c.state+plainSource, "waivers: [{rule: drill/key-count, reason: known}, {rule: "+c.rule+narrowed+", reason: known}]")
				w.drill("--history " + w.path("history")).exits(1).finds(c.want)
				w.run("check --only state/overdue --history " + w.path("history")).exits(1)
			}
		})
	}
}

func TestRowsThatShareAKeyAndAllEqualTheTopicCanBeWaived(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put(`a={"v":1.5}`, `b={"v":2}`)
	w.write("t.csv", "k,v\na,1.50\na,1.5\nb,2\nb,2\n")
	w.state("source: {url: t.csv, key: k}", "waivers: [{rule: drill/source, reason: a join repeats rows}]")
	w.drill("").exits(0).finds()
}

func TestTheHistoryRefusesAPassThatWaivedWhatItCouldNotSee(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1")
	w.state("source: {table: t, key: k, url: 'postgres://u@"+testenv.FreeAddr()+"/db'}", "waivers: [{rule: drill, reason: later}]")
	w.drill("--timeout 1s --history " + w.path("history")).exits(0)
	w.run("check --only state/overdue --history " + w.path("history")).exits(1)
}

func TestADrillThatOutlastsTombstonesIsUnknownWithoutTheStaleRuleToo(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1, "delete.retention.ms=1")
	w.put("a=1", "a=1", "a=1")
	w.rows("db", "a=1")
	w.state(plainSource)
	w.drill("--rate 50 --skip drill/stale").exits(3).finds("unknown drill/missing @s")
}
