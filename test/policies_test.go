package test

import (
	"testing"
)

func policy(fields string) string { return "\npolicies: {p: {match: {topic: '@*'}, " + fields + "}}\n" }

func TestAPolicyJudgesTheLiveClusterAndItsUndeclaredTopics(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@t", 1)
		w.create("@rogue", 5, "retention.ms=-1", "cleanup.policy=compact,delete")
		w.contract(anyTopic + policy("partitions: {max: 4}, config: {retention.ms: {max: 90d}, cleanup.policy: {in: [delete, compact]}}"))
		w.run("lint").exits(0)
		wrong := []string{"error policy/p @rogue partitions", "error policy/p @rogue retention.ms", "error policy/p @rogue cleanup.policy"}
		w.run("check").exits(1).finds(wrong...).says("retention.ms is unlimited, and the policy wants at most 90d")
		w.run("check --only policy/p").exits(1).finds(wrong...)
		w.write("saved.json", w.run("snapshot").exits(0).stdout)
		w.run("check --from " + w.path("saved.json")).exits(1).finds(wrong...)
		w.run("check --skip policy").exits(0).says(`"skipped": [ "policy" ]`)
		w.run("check --only policy/q,topic").exits(2)
		w.run("explain policy/p").exits(0).says("policy/p")

		// An inherited value counts too.
		w.contract(anyTopic + policy("config: {retention.ms: {max: 1d}}") + "waivers: [{rule: policy/p, topic: '@rogue', reason: old}]")
		w.run("check").exits(1).finds("error policy/p @t retention.ms")
	})
}

func TestNothingWeakensAPolicyThatIsNotWaivable(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 1)
	w.contract(`topics: {"@t": {replicas: 3}}` + policy("replicas: {min: 3}, waivable: false"))
	with := func(command, text string) result {
		return w.run(command + " -f " + w.path("topicguard.yaml") + " -f " + w.write("team.yaml", text))
	}
	for _, waiver := range []string{"'*'", "policy", "'policy/*'"} {
		with("check --only policy", "waivers: [{rule: "+waiver+", reason: ours}]").exits(1).finds("error policy/p @t replicas")
	}
	with("lint --env dev", "environments: {dev: {cap: {replicas: 1}}}").exits(1).finds("error policy/p @t replicas")
	for _, text := range []string{
		"waivers: [{rule: policy/p, reason: ours}]", "policies: {p: {match: {owner: nobody}}}", "environments: {dev: {policies: {p: null}}}",
		"environments: {dev: {policies: null}}", "environments: {dev: {policies: {p: {replicas: {min: 1}}}}}",
	} {
		with("lint", text).exits(2).says("team.yaml:1")
	}
	w.create("@legacy.v1", 1)
	for _, text := range []string{
		"environments: {unused: {prefix: {topics: '@l'}}}", "topics: {'@legacy.v1': {absent: true}}",
		"families: {'@legacy.*': {partitions: 1}, '*.v1': {partitions: 2}}\nwaivers: [{rule: family/conflict, reason: ours}]",
	} {
		with("check --only policy", w.name(text)).exits(1).finding("error policy/p @legacy.v1 replicas")
	}
	w.run("check --only policy --write-waivers " + w.path("waivers.yaml")).exits(1).says("not waived")
}

func TestApplyTakesNoStepThatBreaksAPolicy(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@old", 5, "retention.ms=3600000")
		w.create("@short", 1, "retention.ms=3600000")
		w.create("@grows", 1)
		w.contract(`topics:
  "@Bad": {config: {retention.ms: 1d}}
  "@inherits": {}
  "@fine": {config: {retention.ms: 1d}}
  "@grows": {partitions: 5}
  "@short": {unset: [retention.ms]}
  "@old": {config: {segment.ms: 1d}}` + policy("name: '[a-z0-9-]+', partitions: {max: 4}, config: {retention.ms: {max: 2d}}"))
		r := w.run("apply --yes --allow data-loss,key-remap").exits(1).takes("held create @Bad", "held create @inherits", "done create @fine",
			"held grow @grows", "held unset @short retention.ms", "done set @old segment.ms")
		r.finding("error policy/p @inherits retention.ms")
		if w.partitions("@Bad")+w.partitions("@inherits") != 0 || w.partitions("@grows") != 1 || w.overrides("@short")["retention.ms"] == "" {
			w.Fatal(r)
		}
	})
}

// The embedded broker does not show its default for preallocate.
func aDefaultThatAPolicyBoundsIsNotKnown(w *world) {
	w.contract(anyTopic + policy("config: {preallocate: {in: [false]}}"))
	w.run("apply --yes").exits(1).takes("held create @t").advises("error topic/missing @t", "held", "Declare preallocate")
	w.contract(`topics: {"@t": {config: {preallocate: false}}}` + policy("config: {preallocate: {in: [false]}}"))
	w.run("apply --yes").exits(0)
}

// byDeclaring is the advice to declare what a policy asks for, and apply it.
func byDeclaring(fields, brief, cause, words, after string) advice {
	return advice{Follow: func(w *world) {
		intact := w.filledTopic(1)
		w.contract(anyTopic + policy(fields))
		w.run("check").exits(1).advises(brief, cause, words)
		w.contract(after + policy(fields))
		w.run("apply --yes").exits(0)
		w.run("check").exits(0)
		intact()
	}}
}

var _ = addAdvice(adviceTable{
	"topic/missing held":     {Follow: aDefaultThatAPolicyBoundsIsNotKnown},
	"policy/NAME required":   byDeclaring("required: [owner]", "error policy/p @t owner", "required", "`defaults`", "defaults: {owner: us}\n"+anyTopic),
	"policy/NAME partitions": byDeclaring("partitions: {min: 3}", "error policy/p @t partitions", "partitions", "Declare a count", threeWide),
	"policy/NAME config":     byDeclaring("config: {segment.ms: {max: 1d}}", "error policy/p @t segment.ms", "config", "Declare a value", dailyRoll),
	"policy/NAME replicas":   {SameAs: "topic/replicas"},
	"policy/NAME matches-nothing": byEditing(anyTopic+"\npolicies: {p: {match: {owner: typo}, declared: true}}", "info policy/p", "matches-nothing", "Correct the policy's",
		anyTopic+policy("declared: true")),
	"policy/NAME undeclared": {Follow: func(w *world) {
		intact := w.filledTopic(1)
		w.contract(policy("declared: true"))
		w.run("check").exits(1).advises("error policy/p @t", "undeclared", "topicguard init --topic NAME")
		w.write("drafted.yaml", w.run("init --topic @t").exits(0).stdout)
		w.run("check -f " + w.dir).exits(0)
		intact()
	}},
	"policy/NAME name": {Follow: func(w *world) {
		w.create("@Old", 1)
		w.contract(`topics: {"@Old": {}}` + policy("name: '[a-z0-9-]+'"))
		w.run("check --wait 1h").exits(1).advises("error policy/p @Old", "name", "declare the new one", "`absent: true`")
		w.contract(`topics: {"@new": {}, "@Old": {absent: true}}` + policy("name: '[a-z0-9-]+'"))
		w.run("apply --yes --allow delete-topic").exits(0)
		w.run("check").exits(0)
	}},
})
