//go:build unix

package test

import (
	"testing"

	"github.com/topicguard/topicguard"
)

func TestANewMemberIsJudgedAsSoonAsItExists(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.contract(tenants + `topics: {"@tenant.big.events": {partitions: 3}}`)
		w.run("lint --format text").exits(0).says("2 topics and 2 families")
		w.run("apply --yes").exits(0).takes("done create @tenant.acme.events", "done create @tenant.big.events")
		if w.partitions("@tenant.big.events") != 3 || w.overrides("@tenant.big.events")["segment.ms"] != "86400000" {
			w.Fatal("its own entry does not win field by field")
		}
		x := w.watch("--skip config/never-applied")
		defer x.stop()
		x.shows("/metrics", passing)

		w.create("@tenant.new.events", 1, "segment.ms=86400000")
		w.create("@orders.DLT", 1, "retention.ms=1000000000")
		wrong := []string{"error config/drift @orders.DLT retention.ms", "error topic/partitions @tenant.new.events"}
		x.shows("/metrics", `topic="@tenant.new.events"`)
		w.run("check").exits(1).finds(wrong...)
		w.run("check --owner team-new").exits(1).finds(wrong[1])
		w.run("check --topic @*.DLT").exits(1).finds(wrong[0])
		w.run("check --owner team-acme").exits(0)
		w.write("saved.json", w.run("snapshot").exits(0).stdout)
		w.run("check --from " + w.path("saved.json")).exits(1).finds(wrong...)
		w.run("plan --from "+w.path("saved.json")).exits(0).takes("planned grow @tenant.new.events", "planned set @orders.DLT retention.ms")
		w.run("render --format json -b "+w.addr).exits(0).says(`"@tenant.new.events": {`, `"owner": "team-new"`)
		w.run("docs").exits(0).says("This is a family")
		w.run("docs @tenant.new.events").exits(0).says("team-new").lacks("This is a family")

		report, err := topicguard.Ensure(w.Context(), w.client(), w.loaded())
		if err != nil || len(report.Steps) != 2 {
			w.Fatal(report, err)
		}
		x.shows("/metrics", passing)
	})
}
