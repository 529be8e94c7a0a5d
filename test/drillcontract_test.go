package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// changeEvent spells a Debezium record for put.
func changeEvent(key, row string) string {
	return key + `={"source":{},"before":null,"op":"u","after":` + row + `}`
}

func TestAContractThatStatesNoFormatDetectsWhatADrillWithoutOneDoes(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put(changeEvent(`{"id":1}`, `{"id":1,"v":"__debezium_unavailable_value"}`), changeEvent(`{"a":1,"id":2}`, `{"id":2}`), `{"id":2,"a":1}=∅`)
	want := []string{"error drill/key-spelling tombstone-in-another-spelling 1", "error drill/undecodable toast-placeholder 1"}
	w.contract(`topics: {"@s": {}}`)
	w.drill("@s").causes(want...)
	w.state("")
	w.drill("").causes(want...).says(`"key_format": "json"`, `"envelope": "debezium"`)
	w.state("key: {format: json}")
	w.drill("").causes(want...)
	w.state("key: {format: string}, value: {envelope: none}")
	w.drill("").exits(0).causes()
}

func TestDetectedFormatsChangeTheMeaningOfNoContract(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put(changeEvent(`{"id":1}`, `{"id":1,"v":5}`))
	w.sqlite("db", "create table t (id, v, k)", `insert into t values (1, 5, '{"id":1}')`)
	w.state("key: {format: string}, value: {envelope: none}")
	w.drill("--export " + w.path("strings.jsonl")).exits(0)
	for _, source := range []string{
		"url: 'sqlite:db', table: t, key: id, fields: [v]",
		"url: 'sqlite:db', table: t, key: id, fields: {/after/v: v}",
		"url: 'sqlite:db', table: t, key: k, fields: {/after/v: v}",
		"url: strings.jsonl",
	} {
		w.state("source: {" + source + "}")
		w.drill("").exits(0).causes()
	}
}

func TestADeletedValueThatStaysReadableIsCleanerLag(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.stateTopic(2)
		w.putAt("@s", time.Now().Add(-30*24*time.Hour), "p1:a=1", "p1:b=1", "p1:a=∅", "p1:never=∅")
		w.put("c=1", "c=∅")
		w.state("")
		for _, flags := range []string{"--memory 1KiB", "--history " + w.path("history")} {
			w.drill(flags).exits(0).causes("warning drill/cleaner-lag deleted-value-readable 1").
				says("30d", "max.compaction.lag.ms").finding("warning drill/cleaner-lag @s [1]")
		}
		w.alter("@s", "max.compaction.lag.ms=5184000000")
		w.drill("").exits(0).causes()
	})
}

func TestAdviceToDeleteSaysWhatItAssumes(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1", "b=1")
	w.rows("db", "a=1")
	w.state(plainSource)
	w.drill("").advises("error drill/stale @s", "delete-never-published", "If the source is a consumer's store", "delete nothing")
	r := w.runArgs(w.Context(), nil, "drill", "--settle", "10ms", "--rebuild", "exit 0")
	if fix := r.advises("error drill/stale @s", "delete-never-published", "Delete nothing").Fix; strings.Contains(fix, "tombstone") {
		t.Error(fix)
	}
}

// manyKeys fills in a pattern with each of 20 numbers.
func manyKeys(pattern string) (specs []string) {
	for i := range 20 {
		specs = append(specs, fmt.Sprintf(pattern, i))
	}
	return specs
}

func TestWhenMostKeysAreOnOneSideOnlyTheContractIsSuspected(t *testing.T) {
	sideBySide(t)
	const stale, missing = "error drill/stale suspect-contract ", "error drill/missing suspect-contract "
	for name, c := range map[string]struct {
		state         string
		records, rows []string
		causes        []string
		says          string
	}{
		"a router's field": {"key: {format: json}, ", []string{`{"k":1,"__dbz__physicalTableIdentifier":"t"}=1`}, []string{"1=1"},
			[]string{stale + "1", missing + "1"}, "__dbz__physicalTableIdentifier, which source.key lacks"},
		"another field":     {"key: {format: json}, ", manyKeys(`{"id":%d}=1`), manyKeys("%d=1"), []string{stale + "20", missing + "20"}, "source.key names k"},
		"JSON as a string":  {"key: {format: string}, ", manyKeys(`{"k":%d}=1`), manyKeys("%d=1"), []string{stale + "20", missing + "20"}, "key.format is string"},
		"another delimiter": {"", manyKeys("a-%d=1"), manyKeys("a:%d=1"), []string{stale + "20", missing + "20"}, "key.template"},
		"too few rows":      {"", manyKeys("%d=1"), []string{"1=1"}, []string{stale + "19"}, "source.where"},
		"too many rows":     {"", []string{"1=1"}, manyKeys("%d=1"), []string{missing + "19"}, "source.where"},
	} {
		t.Run(name, func(t *testing.T) {
			w := fakeWorld(t)
			w.stateTopic(1)
			w.put(c.records...)
			w.rows("db", c.rows...)
			w.state(c.state + plainSource)
			for _, f := range w.drill("").exits(1).causes(c.causes...).says(c.says).Findings {
				if strings.Contains(f.Fix, "tombstone") {
					t.Errorf("it advises a delete: %s", f.Fix)
				}
			}
		})
	}
}

func TestOneTopicsMistakeDiscardsNoOtherTopicsResults(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.create("@a", 1, "cleanup.policy=compact")
	w.put("a=1")
	w.rows("db", "a=2")
	w.contract(`topics:
  "@a": {state: {source: {url: 'sqlite:db', table: renamed, key: k}}}
  "@s": {state: {` + plainSource + `}}`)
	r := w.drill("--report json=" + w.path("report.json") + " --differences " + w.path("found.jsonl") + " --history " + w.path("history"))
	r.exits(2).says("renamed").finding("error drill/different @s")
	r.finding("unknown drill/stale @a")
	for _, file := range []string{"report.json", "found.jsonl"} {
		if text, err := os.ReadFile(w.path(file)); err != nil || !strings.Contains(string(text), "fields-differ") {
			t.Errorf("%s: %s %v", file, text, err)
		}
	}
	w.run("check --only state/failing --history "+w.path("history")).finds("unknown state/failing @a", "error state/failing @s")
}

func TestATopicThatAVariableNamesIsReadWithTheContractsFields(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.create("@other", 1, "cleanup.policy=compact")
	w.put(`a={"name":"Ann"}`)
	w.putAt("@other", time.Now(), `a={"first":"Ann"}`)
	w.env["SRC"] = w.name("kafka:@other")
	w.state("source: {url: '${SRC}', fields: {name: first}}")
	w.drill("").exits(0).causes()
}

func TestAWildcardWhereValuesAreExactGetsAHint(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put(`a={"deleted_at":"2026-01-01"}`)
	for value, cause := range map[string]string{
		`deleted_when: {deleted_at: "*"}`:           "deleted-when",
		`deleted_when: {deleted_at: "is not null"}`: "deleted-when",
		`ignore: ["*_at"]`:                          "ignore",
	} {
		w.state("value: {" + value + "}")
		for _, command := range []string{"lint --only state/wildcard", "drill"} {
			w.run(command).exits(0).advises("info state/wildcard @s", cause)
		}
	}
	w.state("value: {deleted_when: {status: NOT_ACTIVE}, ignore: [at]}")
	w.drill("").silentOn("state/wildcard")
}
