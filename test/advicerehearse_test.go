package test

import "testing"

func withoutBroker(t *testing.T, follow func(*world)) { follow(rehearsal(t)) }

// afterApply has a rehearsed command run topicguard apply, and then the app's steps.
func (w *world) afterApply(flags string, steps ...string) result {
	script := `TEST_AS_COMMAND=1 "$0" apply --yes -f "$1" && shift && exec "$0" as-app "$@"`
	return w.rehearse(flags, append([]string{"sh", "-c", script, w.self(), w.path("topicguard.yaml")}, steps...)...)
}

var _ = addAdvice(adviceTable{
	"rehearse/differs": {Run: withoutBroker, Follow: func(w *world) {
		w.contract("topics: {t: {owner: me, partitions: 2}, u: {owner: them}}")
		w.acts("", "create t 3 1").exits(1).advises("error rehearse/differs t partitions", "", "Change the code or the contract", "--owner")
		w.acts("--owner me", "create t 2 1").exits(0)

		w.acts("--owner me", "create t 2 1", "create t 3 1").exits(1).advises("error rehearse/differs t", "", "Correct the topic's declaration")
		w.acts("--owner me", "create t 2 1", "create t 2 1").exits(0)

		w.acts("--owner me", "autocreate t", "grow t 2").exits(3).advises("unknown rehearse/differs t", "", "Have the app create the topic")
		w.acts("--owner me", "create t 1 1", "grow t 2").exits(0)
	}},
	"rehearse/differs near-miss": {Run: withoutBroker, Follow: func(w *world) {
		w.contract("topics: {payments: }")
		w.acts("", "create payment 1 1").exits(1).advises("error rehearse/differs payment", "near-miss", "Correct the name")
		w.acts("", "create payments 1 1").exits(0)
	}},
	"rehearse/differs produced": {Run: withoutBroker, Follow: func(w *world) {
		steps := []string{"create t 1 1", "produce audit"}
		w.contract("topics: {t: {owner: me}}")
		w.acts("", steps...).exits(1).advises("error rehearse/differs audit", "produced", "Add the topic to the contract", "give it an owner")
		w.contract("topics: {t: {owner: me}, audit: }")
		w.acts("", steps...).exits(0)
		w.contract("topics: {t: {owner: me}, audit: {owner: platform, partitions: 3}}")
		w.acts("--owner me", steps...).exits(0)
	}},
	"rehearse/differs no-group": {Run: withoutBroker, Follow: func(w *world) {
		steps := []string{"assign rates", "join g orders"}
		for topics, brief := range map[string]string{"orders": "error rehearse/differs rates", "orders, rates": "error rehearse/differs g rates"} {
			w.contract("groups: {g: {topics: [" + topics + "]}}")
			w.acts("", steps...).exits(1).finds(brief).advises(brief, "no-group", "read_without_group: true", "under no group")
		}
		w.contract("groups: {g: {topics: [orders]}}\ntopics: {rates: {read_without_group: true}}")
		w.acts("", steps...).exits(0)
	}},
	"rehearse/race": {Run: withoutBroker, Follow: func(w *world) {
		const declare = "declare t 3 1 retention.ms=1000"
		w.contract("topics: {t: {partitions: 3, config: {retention.ms: 1s}}}")
		w.acts("--race", declare).exits(1).advises("error rehearse/race t partitions", "", "topicguard apply", "grow and configure")
		w.acts("--race", declare, "grow t 3", "set t retention.ms=1000").exits(0)
		w.afterApply("--race", declare).exits(0)
	}},
	"rehearse/race blind-group": {Run: withoutBroker, Follow: func(w *world) {
		steps := []string{"declare t 4 1", "join g t", "grow t 4"}
		w.contract("topics: {t: {partitions: 4}}\ngroups: {g: {topics: [t]}}")
		w.acts("--race", steps...).exits(1).finds("error rehearse/race g t").says("holds 1 of the 4 partitions").
			advises("error rehearse/race g t", "blind-group", "before it subscribes", "topicguard apply")
		w.acts("--race", "declare t 4 1", "grow t 4", "join g t").exits(0)
		w.afterApply("--race", steps...).exits(0)
	}},
	"rehearse/race produced": {Run: withoutBroker, Follow: func(w *world) {
		steps := []string{"declare t 1 1", "produce audit"}
		w.contract("topics: {t: }")
		w.acts("--race", steps...).exits(1).advises("error rehearse/race audit", "produced", "Add the topic to the contract")
		w.contract("topics: {t: , audit: }")
		w.acts("--race", steps...).exits(0)
	}},
})
