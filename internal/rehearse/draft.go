package rehearse

import (
	"fmt"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/rules"
)

// Draft writes a recording as a contract file, and reads that back so that it can be judged like any other.
func Draft(rec *rules.Recording, path, owner string) ([]byte, *contract.Contract, error) {
	for _, t := range rec.App.Topics {
		t.Owner = owner
	}
	for _, g := range rec.App.Groups {
		g.Owner = owner
	}
	data, err := contract.Draft(rec.App.Topics, rec.App.Groups)
	if err != nil {
		return nil, nil, fmt.Errorf("drafting the contract: %w", err)
	}
	c, err := contract.Parse([]contract.File{{Name: path, Data: data}})
	if err != nil {
		return nil, nil, fmt.Errorf("what the app declares makes no valid contract: %w", err)
	}
	return data, c, nil
}
