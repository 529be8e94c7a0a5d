package test

import (
	"os"
	"strings"
	"testing"
)

// TestAnEstateGoesThroughPullRequests changes the clusters with nothing but topicguard, once they are adopted.
func TestAnEstateGoesThroughPullRequests(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		// Production is there already, and dev is another, empty cluster.
		dev := fakeWorld(w.TB)
		dev.prefix = w.prefix
		for _, tenant := range []string{"acme", "globex", "hooli", "initech"} {
			w.create("@tenant."+tenant+".events", 2, "retention.ms=2592000000")
		}
		w.create("@clicks", 1, "retention.ms=-1", "segment.ms=86400000")
		w.create("@Orders", 1)
		w.fill("@clicks", 3, 2*twoDays)
		w.fill("@Orders", 3, twoDays)

		w.must(os.Mkdir(w.path("main"), 0o700))
		w.must(os.Mkdir(w.path("branch"), 0o700))
		files := map[string]string{}
		edit := func(file string, pairs ...string) {
			w.Helper()
			for i := 0; i < len(pairs); i += 2 {
				if !strings.Contains(files[file], w.name(pairs[i])) {
					w.Fatalf("no %q in\n%s", pairs[i], files[file])
				}
				files[file] = strings.Replace(files[file], w.name(pairs[i]), w.name(pairs[i+1]), 1)
			}
			w.write("branch/"+file, files[file])
		}
		prod := func(line string) result { return w.run(line + " --env prod -f " + w.path("branch")) }
		review := func() result { return prod("plan --base " + w.path("main")) }
		merge := func() {
			w.Helper()
			for _, run := range []func(string) result{
				func(line string) result { return dev.run(line + " --env dev -f " + w.path("branch")) }, prod,
			} {
				run("lint").exits(0)
				run("apply --yes").exits(0)
				run("check").exits(0)
			}
			for file, text := range files {
				w.write("main/"+file, text)
			}
		}

		// Adoption.
		files["topics.yaml"] = w.run("init --topic @*").exits(0).says("@tenant.{name}.events", "[acme, globex, hooli, initech]").stdout
		edit("topics.yaml", "version: 1\n", "version: 1\ndefaults: {owner: shop}\n")
		edit("platform.yaml", "", "environments: {dev: {cap: {partitions: 1}}, prod: {}}\n")
		merge()

		// A policy finds what is wrong, and a change that breaks it is stopped in review.
		edit("platform.yaml", "", "policies:\n  house: {match: {topic: '@*'}, name: '[a-z0-9.-]+', required: [owner], declared: true, partitions: {max: 8},\n"+
			"    config: {retention.ms: {max: 90d}}}\n")
		prod("check").exits(1).finds("error policy/house @Orders", "error policy/house @clicks retention.ms")
		edit("platform.yaml", "", "waivers: [{rule: policy/house, topic: '@Orders', reason: to be renamed}, {rule: policy/house, topic: '@clicks', reason: to be cut}]\n")
		merge()
		edit("topics.yaml", "partitions: 2", "partitions: 64")
		review().exits(1).says("it would break policy/house")

		// Growth of a whole family.
		edit("topics.yaml", "partitions: 64", "partitions: 4")
		review().exits(0).says(`"field": "partitions", "change": "changed", "from": "2", "to": "4"`)
		merge()
		if w.partitions("@tenant.hooli.events") != 4 || dev.partitions("@tenant.hooli.events") != 1 {
			w.Fatal("the family has not grown, or has in dev")
		}

		// A cut in retention, approved in review. The key that leaves the contract stays until it is unset.
		edit("topics.yaml", "retention.ms: -1\n      segment.ms: 1d", "retention.ms: 2d")
		held := review().exits(1).takes("held set @clicks retention.ms").says(`"field": "config.segment.ms", "change": "removed", "from": "86400000", "stays": true`)
		edit("topics.yaml", "retention.ms: 2d", "retention.ms: 2d\n    unset: [segment.ms]")
		edit("approvals.yaml", "", "approvals:\n  - "+held.Steps[0].Approve[0]+"\n")
		review().exits(0).says(`"kind": "approval"`).lacks(`"stays"`)
		merge()

		// A rename, and then the removal of the old name.
		edit("topics.yaml", "@Orders:", "@orders:")
		prod("plan --format text --base "+w.path("main")).exits(0).says("@Orders removed the topic; it stays on the cluster", "create with")
		edit("topics.yaml", "\ntopics:\n", "\ntopics:\n  @Orders: {absent: true}\n")
		held = review().exits(1).takes("held delete @Orders", "validated create @orders")
		if w.countRecords("@Orders") != 3 {
			w.Fatal("a plan has deleted records")
		}
		edit("approvals.yaml", "approvals:\n", "approvals:\n  - "+held.Steps[0].Approve[0]+"\n")
		merge()
		if w.partitions("@Orders")+dev.partitions("@Orders") != 0 || w.overrides("@clicks")["segment.ms"] != "" {
			w.Fatal("something was not removed")
		}

		// What render prints is a contract that says the same.
		w.write("topicguard.yaml", prod("render").exits(0).stdout)
		w.run("plan --exit-code").exits(0)
	})
}
