package rules

import (
	"cmp"
	"strings"

	"github.com/topicguard/topicguard/internal/model/finding"
)

// A Stage is a part of a command's work in which rules are judged. Stages can be joined with |.
type Stage uint

// The stages.
const (
	Linting     Stage = 1 << iota // every rule with a lint function
	Checking                      // every rule with a check function
	WithHistory                   // a check that is given --history
	OverTime                      // the repeated checks of guard and watch
	Drilling
	Copying // a drill with --copy
	Rehearsing
	Probing
	Migrating

	BeforeApply   // what Kafka would refuse or not honour, so that neither waiting nor applying can mend it
	Planning      // what apply's steps bring about, or cannot
	AfterApply    // that the topics take writes, which a plan cannot know yet
	ApplyWarnings // values that Kafka takes, and by which a state topic loses keys or deletes
	AfterDeploy   // that the new apps' groups are there
)

// commandStages has the stages whose rules a command's report counts as judged or skipped.
var commandStages = map[string]Stage{
	"lint":     Linting,
	"check":    Checking | WithHistory,
	"guard":    Checking | WithHistory | OverTime,
	"watch":    Checking | WithHistory | OverTime,
	"plan":     Checking,
	"apply":    Checking,
	"deploy":   Checking,
	"drill":    Drilling,
	"copy":     Copying,
	"repair":   Drilling,
	"rehearse": Rehearsing,
	"probe":    Probing,
	"migrate":  Migrating,
}

// In reports whether the rule is judged in any of some stages.
func (r *Rule) In(stages Stage) bool {
	own := r.stages
	if r.lint != nil {
		own |= Linting
	}
	if r.check != nil {
		own |= Checking
	}
	return own&stages != 0
}

// judgedBy takes a command with or without its step, as in "migrate plan".
func (r *Rule) judgedBy(command string) bool {
	name, _, _ := strings.Cut(command, " ")
	return r.In(commandStages[name]) && !r.housekeeping
}

// judgedIn gives rules the stage that judges them. They are errors unless they say otherwise.
func judgedIn(stage Stage, rules ...*Rule) []*Rule {
	for _, r := range rules {
		r.stages = stage
		r.Level = cmp.Or(r.Level, finding.Error)
	}
	return rules
}
