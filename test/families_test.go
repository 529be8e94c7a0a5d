package test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard"
)

const tenants = `families:
  '@tenant.{tenant}.events': {owner: 'team-{tenant}', partitions: 2, config: {segment.ms: 1d}, each: {tenant: [acme]}}
  '@*.DLT': {config: {retention.ms: 30d}, optional: true}
`

func TestMatchingNothingIsNoPass(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@tenant.acme.events", 2, "segment.ms=86400000")
	w.contract(tenants)
	for _, flags := range []string{"--topic @tenant.typo.events", "--owner team-typo", "--topic @typo.DLT --only config"} {
		w.run("check " + flags).exits(1).finds("error family/empty")
		w.run("apply --yes " + flags).exits(1).takes()
	}
	w.run("check --topic @elsewhere").exits(2)

	w.contract(`families: {"@typo.*": {config: {segment.ms: 1d}, state: {}}}`)
	for _, command := range []string{"check", "check --only config", "plan", "apply --yes", "drill"} {
		w.run(command).exits(1).finds("error family/empty @typo.*")
	}
}

func TestAFailedListingIsNoPassWhateverIsSkipped(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@tenant.acme.events", 2, "segment.ms=86400000")
	w.contract(tenants + "waivers: [{rule: '*', reason: none}]")
	w.fake.ControlKey(int16(kmsg.Metadata), func(req kmsg.Request) (kmsg.Response, error, bool) {
		w.fake.KeepControl()
		return nil, kerr.UnknownServerError, req.(*kmsg.MetadataRequest).Topics == nil
	})
	w.run("check --only config --timeout 1s").exits(3).finds("unknown family/empty")
	w.run("render --timeout 1s -b " + w.addr).exits(3)
}

func TestAGroupReadsAPattern(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.contract(`groups: {"@billing": {topics: ["@tenant.*.events"]}}`)
		w.create("@other", 1)
		w.join("@billing", "@other")
		w.run("check").exits(1).finds("error family/empty @billing @tenant.*.events")
		w.create("@tenant.a.events", 1)
		w.join("@billing", "@tenant.a.events")
		w.run("check --wait 30s --interval 200ms").exits(0)
		w.create("@tenant.b.events", 1)
		w.run("check --group @billing").exits(1).finds("error group/unassigned @billing @tenant.b.events [0]")
	})
}

func TestAFamilyOfTablesIsDrilledAndRepairedByItsPrimaryKeys(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.contract(`profiles: {cdc: {state: {key: {format: json}, source: {url: 'sqlite:db'}, repair: {via: rows}}}}
families: {"@shop.{table}": {profile: cdc, state: {source: {table: '{table}'}}}}`)
	w.sqlite("db", "create table users (id integer primary key, v)", "insert into users values (1, 1), (2, 2)",
		"create table lines (n integer, cart integer, v, primary key (cart, n))", "insert into lines values (1, 7, 1)")
	for topic, record := range map[string]string{"@shop.users": `{"id":1}={"v":1}`, "@shop.lines": `{"cart":7,"n":1}={"v":1}`} {
		w.create(topic, 1, "cleanup.policy=compact")
		w.send(w.record(topic, record))
	}
	w.run("drill --settle 10ms --skip drill/key-count").exits(1).finds("error drill/missing @shop.users")
	w.run("drill @shop.lines --settle 10ms").exits(0)
	w.run("drill @shop.typo --settle 10ms").exits(1).finds("error topic/missing @shop.typo")
	w.run("repair @shop.users --yes --settle 10ms").exits(0).did(0, 1, 0)
	if r := w.run("drill @shop.* --settle 10ms").exits(0); len(r.Drills) != 2 {
		w.Fatal(r)
	}
	writer, err := topicguard.NewWriter(w.Context(), w.client(kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil))), w.loaded(), w.name("@shop.users"))
	if writer == nil {
		w.Fatal(err)
	}
}

func TestNoOutputReplacesAMembersSource(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.contract(`families: {"@shop.{table}": {state: {source: {url: '{table}.jsonl', key: k}}}}`)
	file := w.write("users.jsonl", `{"k":"a"}`)
	if r := w.run("drill @shop.users --export " + file).exits(2); !strings.Contains(r.stderr, "would overwrite") {
		w.Fatal(r)
	}
}

var _ = addAdvice(adviceTable{
	"family/empty": byEditing(`families: {"@u*": {}}`, "error family/empty @u*", "", "Correct the pattern", `families: {"@t*": {}}`),
	"family/conflict": byEditing(`families: {"@t*": {partitions: 2}, "*t": {partitions: 4}}`, "error family/conflict @t", "", "an entry under `topics`",
		`families: {"@t*": {partitions: 2}, "*t": {partitions: 4}}`+"\n"+`topics: {"@t": {partitions: 2}}`),
})
