package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
)

// A Risk is a harm that a step may do. It holds the step until it is allowed.
type Risk string

// The risks.
const (
	DataLoss     Risk = "data-loss"
	KeyRemap     Risk = "key-remap"
	StreamsReset Risk = "streams-reset"
	MoveReplicas Risk = "move-replicas"
	DeleteTopic  Risk = "delete-topic"
)

// JoinRisks writes risks as --allow takes them.
func JoinRisks(risks []Risk) string {
	names := make([]string, len(risks))
	for i, risk := range risks {
		names[i] = string(risk)
	}
	return strings.Join(names, ",")
}

// Allowed is what --allow releases.
type Allowed []Allowance

// An Allowance releases a risk on the topics that match a glob, or on all if that is empty.
type Allowance struct {
	Risk   Risk
	Topics string
}

// Allow releases risks on every topic.
func Allow(risks ...Risk) (all Allowed) {
	for _, risk := range risks {
		all = append(all, Allowance{Risk: risk})
	}
	return all
}

// ParseAllowed reads RISK and RISK:GLOB. Its error names the flag or option that they were given to.
func ParseAllowed(option string, specs []string) (all Allowed, _ error) {
	for _, spec := range specs {
		name, glob, narrowed := strings.Cut(strings.TrimSpace(spec), ":")
		switch {
		case !slices.Contains(contract.RiskNames, name):
			return nil, fmt.Errorf("%s takes %s, each with an optional :GLOB, not %q", option, strings.Join(contract.RiskNames, ", "), spec)
		case narrowed && glob == "": // an unset variable must not release every topic
			return nil, fmt.Errorf("%s: %q has no glob after its colon", option, spec)
		}
		all = append(all, Allowance{Risk(name), glob})
	}
	return all, nil
}

// Has reports whether a risk is released on a topic.
func (all Allowed) Has(c *contract.Contract, risk Risk, topic string) bool {
	return slices.ContainsFunc(all, func(a Allowance) bool { return a.Risk == risk && (a.Topics == "" || c.MatchTopic(a.Topics, topic)) })
}

// Anywhere reports whether a risk is released on any topic.
func (all Allowed) Anywhere(risk Risk) bool {
	return slices.ContainsFunc(all, func(a Allowance) bool { return a.Risk == risk })
}
