package test

import "strings"

const viewCopy = "copies: {view: {url: 'sqlite:view', table: t, key: k}}"

// A copyCase is a topic and a wrong copy of it, with one finding.
type copyCase struct {
	records, rows []string
	// prepare changes the topic once it has its records.
	prepare func(*world)
	// advice has words of the Fix. cure follows it in the copy, and restated is the copies section after it.
	advice, restated string
	cure             []string
}

// followCopy follows the advice, and sees that the topic stays as it was.
func followCopy(brief, cause string, c copyCase) advice {
	return advice{Follow: func(w *world) {
		w.stateTopic(1)
		w.put(c.records...)
		if c.prepare != nil {
			c.prepare(w)
		}
		view := w.rows("view", c.rows...)
		w.state(viewCopy)
		before := w.countRecords("@s")
		w.drill("--copy view").advises(brief, cause, c.advice)
		w.exec(view, c.cure...)
		if c.restated != "" {
			w.state(c.restated)
		}
		w.drill("--copy view").exits(0).causes()
		if after := w.countRecords("@s"); after != before {
			w.Fatalf("the topic had %d records, and has %d", before, after)
		}
	}}
}

func specsOf(text string) []string { return strings.Fields(text) }

const (
	copyIsStale     = "error copy/stale @s"
	copyLacks       = "error copy/missing @s"
	copyIsDifferent = "error copy/different @s"
	deleteB         = "delete from t where k = 'b'"
	otherTable      = "copies: {view: {url: 'sqlite:view', table: u, key: k}}"
	makeOtherTable  = "create table u as select 'a' as k, 1 as v"
)

var _ = addAdvice(adviceTable{
	"copy/different fields-lacking": followCopy("warning copy/different @s", "fields-lacking", copyCase{
		records: specsOf(`a={"v":1,"price":2}`), rows: specsOf("a=1"), advice: "correct its consumer, and rebuild it",
		cure: []string{"alter table t add price", "update t set price = 2"},
	}),
	"copy/stale missed-tombstone": followCopy(copyIsStale, "missed-tombstone", copyCase{
		records: specsOf("a=1 b=1 b=∅"), rows: specsOf("a=1 b=1"), advice: "Delete these keys from the copy", cure: []string{deleteB},
	}),
	"copy/stale tombstone-gone": followCopy(copyIsStale, "tombstone-gone", copyCase{
		records: specsOf("a=1 b=1 b=∅"), rows: specsOf("a=1 b=1"), advice: "If it passes, delete them from the copy", cure: []string{deleteB},
		prepare: func(w *world) {
			w.runCleaner()
			w.put("roll=∅")
		},
	}),
	"copy/stale never-in-topic": followCopy(copyIsStale, "never-in-topic", copyCase{
		records: specsOf("a=1"), rows: specsOf("a=1 b=1"), advice: "First drill the topic against its source", cure: []string{deleteB},
	}),
	"copy/stale lost-to-retention": {Follow: func(w *world) {
		w.stateTopic(1, "cleanup.policy=compact,delete")
		w.put("a=1", "b=1")
		w.trim(1)
		w.rows("db", "a=1", "b=1")
		w.rows("view", "a=1", "b=1")
		w.state(plainSource + ", " + viewCopy)
		w.drill("--copy view").advises(copyIsStale, "lost-to-retention", "Keep the copy as it is", "Drill the topic against its source")
		w.drill("").advises("error drill/missing @s", "lost-to-retention", "compact-only")
		w.alter("@s", "cleanup.policy=compact")
		w.put("a=1")
		w.drill("--copy view").exits(0).causes()
	}},
	"copy/stale key-spelling": followCopy(copyIsStale, "key-spelling", copyCase{
		records: specsOf("Ann=1"), rows: specsOf("ann=1"), advice: "keep each key as the topic spells it", cure: []string{"update t set k = 'Ann'"},
	}),
	"copy/missing key-spelling": {SameAs: "copy/stale key-spelling"},
	"copy/stale suspect-contract": followCopy(copyIsStale, "suspect-contract", copyCase{
		records: specsOf("a=1"), rows: specsOf("b=1 c=1 d=1 e=1 f=1 g=1 h=1 i=1 j=1 k=1"),
		advice: "name the right store", cure: []string{makeOtherTable}, restated: otherTable,
	}),
	"copy/missing suspect-contract": followCopy(copyLacks, "suspect-contract", copyCase{
		records: specsOf("b=1 c=1 d=1 e=1 f=1 g=1 h=1 i=1 j=1 k=1"), advice: "rebuild the copy",
		cure: []string{`insert into t select value, 1 from json_each('["b","c","d","e","f","g","h","i","j","k"]')`},
	}),
	"copy/stale undeclared-soft-delete": {Follow: func(w *world) {
		w.stateTopic(1)
		w.put(`a={"is_deleted":0}`, "b=∅")
		w.write("view.csv", "k,is_deleted\na,0\nb,1\n")
		w.state("copies: {view: {url: view.csv, key: k}}")
		w.drill("--copy view").advises(copyIsStale, "undeclared-soft-delete", "value.deleted_when")
		w.state("value: {deleted_when: {is_deleted: true}}, copies: {view: {url: view.csv, key: k}}")
		w.drill("--copy view").exits(0).causes()
	}},
	"copy/missing undeclared-soft-delete": followCopy(copyLacks, "undeclared-soft-delete", copyCase{
		records: specsOf(`a={"v":1} b={"v":1,"status":"DELETED"}`), rows: specsOf("a=1"),
		advice: "value.deleted_when", restated: "value: {deleted_when: {status: DELETED}}, " + viewCopy,
	}),
	"copy/stale no-key": {Follow: func(w *world) {
		w.stateTopic(1)
		w.put("a=1")
		w.exec(w.rows("view", "a=1"), "insert into t values (null, 2)")
		w.state(viewCopy)
		w.drill("--copy view").advises(copyIsStale, "no-key", "leave out with where")
		w.state("copies: {view: {url: 'sqlite:view', table: t, key: k, where: k is not null}}")
		w.drill("--copy view").exits(0).causes()
	}},
	"copy/missing never-applied": followCopy(copyLacks, "never-applied", copyCase{
		records: specsOf("a=1 b=1"), rows: specsOf("a=1"), advice: "read the topic again", cure: []string{"insert into t values ('b', 1)"},
	}),
	"copy/different fields-differ": followCopy(copyIsDifferent, "fields-differ", copyCase{
		records: specsOf("a=1 a=2"), rows: specsOf("a=1"), advice: "read the topic again", cure: []string{"update t set v = 2"},
	}),
	"copy/different duplicate-key": followCopy(copyIsDifferent, "duplicate-key", copyCase{
		records: specsOf("a=1"), rows: specsOf("a=1 a=1"), advice: "replace a key's row", cure: []string{"delete from t where rowid = 2"},
	}),
	"copy/different suspect-contract": {Follow: func(w *world) {
		w.stateTopic(1)
		w.put(`a={"v":null}`)
		w.write("view.csv", "k,v\na,\n")
		w.state("copies: {view: {url: view.csv, key: k}}")
		w.drill("--copy view").says("(null-in-csv)").advises(copyIsDifferent, "suspect-contract", "null_as")
		w.state(`copies: {view: {url: view.csv, key: k, null_as: ""}}`)
		w.drill("--copy view").exits(0).causes()
	}},
	"copy/different keys-only":       {Untested: "it only says that the copy has no values to compare"},
	"copy/different seen-in-passing": {Untested: "it says to wait until the keys are at rest, which every other drill of a copy shows"},
})
