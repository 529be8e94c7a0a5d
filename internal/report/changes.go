package report

import (
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

func (p *page) contractChanges(changes []contract.Change) {
	if changes == nil {
		return
	}
	p.paragraph()
	if len(changes) == 0 {
		p.line("", "The contract says the same as its base")
		return
	}
	p.line("", "Changes to the contract")
	pairs := changePairs(changes)
	p.gathered(pairs, len(pairs))
}

func changePairs(changes []contract.Change) (pairs [][2]string) {
	for _, c := range changes {
		subject, text := strings.TrimSpace(strings.TrimPrefix(c.Kind+" "+c.Name, "topic ")), describeChange(c)
		if c.Kind == "waiver" || c.Kind == "approval" {
			subject, text = c.Kind+"s", c.Name
		}
		pairs = append(pairs, [2]string{subject, labelled(c.Change, text)})
	}
	return pairs
}

func describeChange(c contract.Change) string {
	key, isKey := strings.CutPrefix(c.Field, "config.")
	human := func(value string) string {
		if isKey {
			return topicconfig.Human(key, value)
		}
		return value
	}
	switch {
	case c.Stays && c.Kind == "family":
		return "the family; its topics stay on the cluster, and nothing judges them"
	case c.Stays && c.Field == "":
		return "the topic; it stays on the cluster, and nothing judges it. To delete it, declare `absent: true`"
	case c.Field == "":
		return "its entry"
	case c.Stays:
		return key + ", which was " + human(c.From) + "; it stays set on the topic. To remove it, list it under `unset`"
	case c.Change == "removed":
		return key + ", which was " + human(c.From)
	case c.Change == "added":
		return key + ": " + human(c.To)
	}
	return key + " from " + human(c.From) + " to " + human(c.To)
}
