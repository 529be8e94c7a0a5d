package rehearse

import (
	"fmt"
	"slices"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
)

// Draft writes a recording as a contract file, and reads that back so that it can be judged like any other.
func Draft(rec *rules.Recording, path, owner string) ([]byte, *contract.Contract, error) {
	for _, t := range rec.App.Topics {
		t.Owner = owner
	}
	for _, g := range rec.App.Groups {
		g.Owner = owner
	}
	data, err := contract.Draft(slices.Concat(rec.App.Topics, onlyUsed(rec)), rec.App.Groups, contract.Surveyed{})
	if err != nil {
		return nil, nil, fmt.Errorf("drafting the contract: %w", err)
	}
	c, err := contract.Parse([]contract.File{{Name: path, Data: data}})
	if err != nil {
		return nil, nil, fmt.Errorf("what the app declares makes no valid contract: %w", err)
	}
	return data, c, nil
}

// onlyUsed returns the topics that the app writes, or reads without a group, and does not declare. They may be another owner's.
func onlyUsed(rec *rules.Recording) (topics []*contract.Topic) {
	names := slices.Concat(rec.Produced, rec.Ungrouped)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if rec.App.Topic(name) == nil {
			topics = append(topics, &contract.Topic{Name: name, Ungrouped: slices.Contains(rec.Ungrouped, name)})
		}
	}
	return topics
}
