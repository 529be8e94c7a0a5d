package test

import (
	"strings"
	"testing"
)

func TestAPageForEachTopic(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.contract(`topics:
  "@events":
    owner: a|b
    description: "1. <b>x</b>\n\n# [y](z) *w*"
    partitions: 3
    replicas: 2
    config: {retention.bytes: 8MiB, segment.bytes: 4MiB}
  "@s":
    owner: accounts
    config: {cleanup.policy: compact, delete.retention.ms: 6d}
    state:
      key: {description: Tenant and user, template: '{tenant}:{id}', pattern: '(a|b):[0-9]+'}
      value: {deleted_when: {status: DELETED}}
      tombstones: {downtime: 72h, bootstrap: 6h, recovery: 6h}
      probe: {key: 'a:0', observe: {url: 'http://hunter2/{key}'}}
groups: {mailer: {owner: mail, topics: ["@s"], expect: optional}}`)
	w.run("docs @events").exits(0).says(`| Owner | a\|b |`, `1\. \<b\>x\</b\> \# \[y\](z) \*w\*`, "12MiB for each replica", "72MiB for all 6")
	r := w.run("docs --owner accounts").exits(0).says("Tenant and user", "`{tenant}:{id}`", `(a\|b):\[0-9\]+`, "| Sum | 3d12h |",
		"| Margin | 2d12h, at 1.7 times the sum |", "state/tombstone-margin", "| mailer | mail |", "compact-only", "p95 | 5m |")
	if strings.Contains(r.stdout, "events") || strings.Contains(r.stdout, "hunter2") || strings.Contains(r.stdout, "Last drill") {
		t.Error(r)
	}
	w.run("docs nothing").exits(2)

	history := " --history " + w.path("drills")
	w.run("docs" + history).exits(0).says("The history has none")
	w.stateTopic(1, "delete.retention.ms=604800000")
	w.put("a:1={}")
	w.drill("--skip drill/version" + history).exits(0)
	w.run("docs"+history).says("pass, of less than the contract asks for", "Overdue", "1 live key from 1 record")
	w.drill(history).exits(0)
	w.put("a:1=null")
	w.drill(history).exits(1)
	w.run("docs" + history).says("| fail |")
}
