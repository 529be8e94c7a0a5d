package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/test/testenv"
)

func TestFifteenDebeziumTablesGoFromInitToAPassingDrill(t *testing.T) {
	sideBySide(t)
	w, db := debeziumWorld(t)
	w.env["DB"] = db.URL
	var tables []string
	for i := range 15 {
		table, key := fmt.Sprint("table_", i), []string{"id", "code", "day, id"}[i%3]
		w.exec(db.DB, fmt.Sprintf("create table %s (id bigint, code uuid, day date, net_price numeric(8,2), made_at timestamptz, primary key (%s))", table, key),
			"insert into "+table+" select n, gen_random_uuid(), '2020-01-31', n * 1.25, now() from generate_series(1, 20) n")
		if tables = append(tables, "public."+table); i > 0 {
			w.create("@shop.public."+table, 1, "cleanup.policy=compact")
		}
	}
	worker, err := testenv.StartConnect(w.real, w.debezium(db, "shop", "table_0", "table.include.list="+strings.Join(tables, ",")))
	w.must(err)
	defer worker.Close()
	for _, table := range tables {
		w.eventually(table+" has arrived", func() bool { return len(w.records("@shop."+table)) == 20 })
	}

	draft := w.run("init --topic @shop.* --source ${DB}").exits(0).stdout
	// The notes are about other tests' groups.
	if lines := strings.Count(draft, "\n") - strings.Count(draft, "# Note: "); lines > 15 {
		t.Errorf("the draft has %d lines:\n%s", lines, draft)
	}
	w.write("topicguard.yaml", draft)
	if r := w.run("drill --settle 10ms").exits(0); len(r.Drills) != 15 || *r.Drills[14].SourceKeys != 20 {
		t.Fatal(r)
	}
	worker.Close()
	w.exec(db.DB, "update table_7 set net_price = 0 where id = 3")
	w.run("drill --settle 10ms").exits(1).finds("error drill/different @shop.public.table_7")
}

func TestInitDraftsStateSectionsThatPassOnHealthyData(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.sqlite("db",
		"create table user_profiles (user_id text primary key, first_name text)", "insert into user_profiles values ('u1', 'Ann')",
		"create table carts (id integer primary key, total integer, secret text)", "insert into carts values (1, 5, 'x')",
		"create table lines (cart integer, n integer, v, primary key (cart, n))", "insert into lines values (1, 1, 1)",
		"create table clicks (id integer primary key)", "create table unread (id integer primary key)")
	for topic, record := range map[string]string{
		"@app.user-profiles": `u1={"userId":"u1","firstName":"Ann"}`, "@x.carts": `{"ID":1}={"Total":5}`, "@y.lines": `1/1={"v":1}`, "@other": "a=1",
	} {
		w.create(topic, 1, "cleanup.policy=compact")
		w.send(w.record(topic, record))
	}
	w.create("@z.clicks", 1)
	r := w.run("init --source sqlite:"+w.path("db")).exits(0).
		says("naming: camelCase", "key: {ID: id}, fields: {Total: total}", "some columns are not compared", "add key.template or source.key: @y.lines", "draft it again: @z.clicks")
	w.write("topicguard.yaml", r.stdout)
	if drills := w.run("drill @app.user-profiles @x.carts --settle 10ms").exits(0).Drills; *drills[0].SourceKeys+*drills[1].SourceKeys != 2 {
		w.Fatal(drills)
	}
	w.run("init --source users.csv").exits(2)
	w.runArgs(w.Context(), nil, "init", "--timeout", "1s", "--source", "postgres://u:hunter2@"+testenv.FreeAddr()+"/db").exits(3).lacks("hunter2")
}
