package test

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A patterned is a topic whose keys 0, 1 and so on differ from the file t.csv, for want of one line in the contract.
type patterned struct {
	values []string // of the records
	header string   // less the key
	rows   []string
	// stated has what the sections value, types and source say at first.
	stated     map[string]string
	says, line string
}

func (p patterned) setUp(w *world) {
	w.stateTopic(1)
	csv := "k," + p.header + "\n"
	for i, value := range p.values {
		w.put(fmt.Sprintf("%d=%s", i, value))
	}
	for i, row := range p.rows {
		csv += fmt.Sprintf("%d,%s\n", i, row)
	}
	w.write("t.csv", csv)
	w.declareSections(p.stated)
}

func (w *world) declareSections(s map[string]string) {
	w.state(fmt.Sprintf("value: {%s}, types: {%s}, source: {url: t.csv, key: k, %s}", s["value"], s["types"], s["source"]))
}

var advisedLines = regexp.MustCompile("^Under state\\.(\\w+), write `(.*?)`\\. ")

// writingTheLine puts the very line that each Fix prints into the contract.
func writingTheLine(rule, cause string, all ...patterned) advice {
	return advice{Follow: func(w *world) {
		for _, p := range all {
			w := fakeWorld(w.TB)
			p.setUp(w)
			r := w.drill("").exits(1).says(p.says)
			m := advisedLines.FindStringSubmatch(r.advises("error "+rule+" @s", cause, p.line).Fix)
			if m == nil || strings.Contains(r.stdout, "fields-differ") {
				w.Fatalf("want a line, and no ordinary difference: %s", r)
			}
			sections := map[string]string{"source": p.stated["source"]}
			sections[m[1]] = strings.ReplaceAll(m[2], "` and `", ", ")
			w.declareSections(sections)
			w.drill("").exits(0).causes()
		}
	}}
}

var _ = addAdvice(adviceTable{
	"drill/different time-zone": writingTheLine("drill/different", "time-zone",
		patterned{
			values: items(`{"at":"2026-01-01T00:00:00Z"}`, `{"at":"2026-01-02T20:30:00Z"}`), header: "at", rows: items("2026-01-01 08:00:00", "2026-01-03 04:30:00"),
			says: "8h earlier", line: "state.source, write `time_zone: \"+08:00\"`",
		},
		patterned{
			values: items(`{"at":"2026-01-01T07:00:00"}`), header: "at", rows: items("2026-01-01T12:00:00Z"),
			says: "5h earlier", line: "state.value, write `time_zone: \"-05:00\"`",
		}),
	"drill/different time-precision": writingTheLine("drill/different", "time-precision", patterned{
		values: items(`{"at":"2026-01-01T00:00:00.123Z"}`, `{"at":"2026-01-01T00:00:00.124Z"}`), header: "at",
		rows: items("2026-01-01T00:00:00.123456Z", "2026-01-01T00:00:00.123999Z"), line: "`precision: millis`",
	}),
	"drill/different power-of-ten": writingTheLine("drill/different", "power-of-ten", patterned{
		values: items(`{"price":1234}`, `{"price":-50}`, `{"price":0}`), header: "price", rows: items("12.34", "-0.50", "0.00"),
		says: "100 times the source's", line: "`price: scaled(2)`",
	}),
	"drill/different undeclared-type": writingTheLine("drill/different", "undeclared-type",
		patterned{
			values: items(`{"a":2.700000047683716,"b":2.7,"born":19000,"price":"BNI=","seen":1767225600000}`), header: "a,b,born,price,seen",
			rows: items("2.7,2.700000047683716,2022-01-08,12.34,2026-01-01 00:00:00"),
			line: "`a: float32` and `b: float32` and `born: date` and `price: \"decimal(38,2)\"` and `seen: timestamp-millis`",
		},
		patterned{
			values: items(`{"seen":1767225600000000}`), header: "seen", rows: items("2026-01-01 00:00:00"),
			stated: map[string]string{"types": "seen: timestamp-millis"}, line: "`seen: timestamp-micros`",
		},
		patterned{values: items(`{"at":"2026-01-01T00:00:00Z"}`), header: "at", rows: items("2026-01-01 00:00:00"), line: "`time_zone: UTC`"}),
	"drill/different field-named-otherwise": writingTheLine("drill/different", "field-named-otherwise",
		patterned{values: items(`{"firstName":"Ann","age":3}`), header: "first_name,age", rows: items("Ann,3"), line: "`naming: camelCase`"},
		patterned{values: items(`{"mail":"a@b","age":3}`), header: "email,age", rows: items("a@b,3"), line: "`fields: {mail: email, age: age}`"}),
	"drill/different field-never-sent": writingTheLine("drill/different", "field-never-sent", patterned{
		values: items(`{"v":1}`, `{"v":2}`), header: "v,audit", rows: items("1,x", "2,y"), line: "`ignore: [audit]`",
	}),
})

func TestWhatIsAPatternAndWhatIsChance(t *testing.T) {
	sideBySide(t)
	at := func(clock string, n int) string { return fmt.Sprintf(`{"at":"2026-%s:00:00Z","n":%d}`, clock, n) }
	const noon = "2026-01-01T12:00:00Z,10"
	for name, c := range map[string]struct {
		patterned
		causes []string
	}{
		"an hour off among ordinary differences": {
			patterned{values: items(at("01-01T11", 10), at("01-01T12", 7), at("01-05T12", 10)), rows: items(noon, noon, noon)},
			items("error drill/different fields-differ 2", "error drill/different fields-differ 1"),
		},
		"ten times as large among keys that agree": {
			patterned{values: items(at("01-01T12", 100), at("01-01T12", 10), at("01-01T12", 10)), rows: items(noon, noon, noon)},
			items("error drill/different fields-differ 1"),
		},
		"a pattern beside an ordinary difference": {
			patterned{values: items(at("01-01T11", 10), at("01-01T11", 7)), rows: items(noon, noon)},
			items("error drill/different fields-differ 1", "error drill/different time-zone 2"),
		},
		"a pattern in the few keys that were published": {
			patterned{values: items(at("01-01T11", 10), at("01-01T11", 10)), rows: items(noon, noon, noon, noon, noon)},
			items("error drill/missing never-published 3", "error drill/different time-zone 2"),
		},
		"a flag against a letter": {
			patterned{values: items(`{"on":true}`, `{"on":false}`), header: "on", rows: items("Y", "N")},
			items("error drill/different undeclared-type 2"),
		},
		"flags that are only stale": {
			patterned{values: items(`{"on":true}`, `{"on":false}`), header: "on", rows: items("FALSE", "true")},
			items("error drill/different fields-differ 2"),
		},
		"summer time": {
			patterned{values: items(at("01-01T11", 1), at("07-01T10", 1)), rows: items("2026-01-01 12:00:00,1", "2026-07-01 12:00:00,1")},
			items("error drill/different time-zone 2"),
		},
		"a zone by name": {patterned{
			values: items(at("01-01T11", 1), at("07-01T10", 1)), rows: items("2026-01-01 12:00:00,1", "2026-07-01 12:00:00,1"),
			stated: map[string]string{"source": "time_zone: Europe/Berlin"},
		}, nil},
		"a precision hides no larger difference": {patterned{
			values: items(at("01-01T12", 1)), rows: items("2026-01-01T12:00:00.002Z,1"), stated: map[string]string{"source": "precision: millis"},
		}, items("error drill/different time-precision 1")},
		"a naming with an exception": {patterned{
			values: items(`{"when":"x","firstName":"Bob"}`), header: "at,first_name", rows: items("x,Ann"),
			stated: map[string]string{"source": "naming: camelCase, fields: {when: at}"},
		}, items("error drill/different fields-differ 1")},
		"deleted when not null": {patterned{
			values: items(`{"gone":"2026","n":1}`, `{"gone":null,"n":1}`, `{"n":1}`), header: "gone,n", rows: items("2026,2", ",1", ",2"),
			stated: map[string]string{"value": "deleted_when: {gone: {not: null}}, ignore: gone"},
		}, items("error drill/different fields-differ 1")},
		"deleted when not a value": {patterned{
			values: items(`{"gone":7,"n":1}`, `{"gone":false,"n":1}`), header: "gone,n", rows: items("7,2", "0.0,2"),
			stated: map[string]string{"value": "deleted_when: {gone: {not: 0}}, ignore: gone"},
		}, items("error drill/different fields-differ 1")},
	} {
		t.Run(name, func(t *testing.T) {
			sideBySide(t)
			w := fakeWorld(t)
			if c.header == "" {
				c.header = "at,n"
			}
			c.setUp(w)
			w.drill("--memory 1KiB").causes(c.causes...)
		})
	}
}

func TestANumberThatTheRecordsWriteAsAString(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put(`a={"v":"5"}`, `b={"v":"1.5e3"}`)
	w.rows("db", "a=5", "b=1500")
	w.state(plainSource)
	w.drill("").advises("error drill/different @s", "undeclared-type", "`v: number`")
	w.state("types: {v: number}, " + plainSource)
	w.drill("").exits(0).causes()
	w.put(`a={"v":"6"}`)
	w.drill("").causes("error drill/different fields-differ 1")
}

func TestMistakesInTheLinesThatSettleAPattern(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	patterned{values: items(`{"v":1}`), header: "name", rows: items("1")}.setUp(w)
	for says, sections := range map[string]map[string]string{
		`no column "nome"`:  {"source": "naming: camelCase, fields: {v: nome}"},
		"neither a zone":    {"source": "time_zone: Local"},
		"or {not: VALUE}":   {"value": "deleted_when: {v: {}}"},
		`unknown field "is`: {"value": "deleted_when: {v: {is: 1}}"},
	} {
		w.declareSections(sections)
		w.drill("").exits(2).says(says)
	}
}

func TestATimeZoneAppliesOnlyToColumnsThatHaveNone(t *testing.T) {
	sideBySide(t)
	withDatabases(t, func(w *world, db *sql.DB, name string) {
		local, zoned := "timestamp", "timestamptz"
		if name != "postgres" {
			local, zoned = "datetime", "timestamp"
		}
		instant := "2026-01-01 00:00:00"
		if name == "sqlite" { // its cells are the text that they were given
			instant += "Z"
		}
		w.exec(db, "create table t (k varchar(9) primary key, wall "+local+", instant "+zoned+")",
			"insert into t values ('a', '2026-01-01 08:00:00', '"+instant+"')")
		w.stateTopic(1)
		w.put(`a={"wall":"2026-01-01T00:00:00Z","instant":"2026-01-01T00:00:00Z"}`)
		w.state("source: {url: '${DB}', table: t, key: k}")
		w.drill("").advises("error drill/different @s", "time-zone", "`time_zone: \"+08:00\"`")
		w.state(`source: {url: '${DB}', table: t, key: k, time_zone: "+08:00"}`)
		w.drill("").exits(0).causes()
	})
}
