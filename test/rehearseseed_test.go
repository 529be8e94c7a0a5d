package test

import (
	"strings"
	"testing"
)

func TestRehearseSeesTheCreateOfATopicThatTheAppShouldOnlyRead(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract(`topics: {mine: {owner: me}, theirs: {owner: them, partitions: 3}}
groups: {reader: {owner: me, topics: [theirs, unlisted]}}`)
	const reads = "heartbeat reader /theirs|unlisted"
	w.acts("--owner me", "create mine 1 1", "declare theirs 3 1", "declare unlisted 1 1", reads).exits(1).
		finds("error rehearse/differs theirs", "error rehearse/differs unlisted").says("the contract gives it to them")

	// An app that only needs the topic may fail without it, and one that does not look for it runs once.
	w.rehearse("--owner me", "sh", "-c", `mkdir "$1" && exec "$0" as-app "create mine 1 1" "lookup reader theirs" "$2"`, w.self(), w.path("once"), reads).
		exits(0).finds().says("running the app again without theirs")
	if r := w.acts("--owner me", "create mine 1 1", "autocreate theirs", reads).exits(0); strings.Contains(r.stderr, "the app again") {
		t.Error(r)
	}
}

func TestRehearseSeesASpringBeanForAnotherOwnersTopic(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.contract(`topics: {orders: {owner: them, partitions: 3}, payments: {owner: them, partitions: 3}, customers: {owner: them, partitions: 6}}
groups: {billing: {owner: me, topics: [orders, payments, customers]}}`)
	w.rehearse("--owner me --topic orders", w.springApp("--spring.kafka.admin.modify-topic-configs=false")...).
		exits(1).finds("error rehearse/differs orders").says("running the app again")
}
