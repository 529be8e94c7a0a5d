package plan

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// approvalLasts is how long the approval that a held step prints is good for.
const approvalLasts = 30 * 24 * time.Hour

// release holds the step unless each of its risks is allowed or approved.
func (ch change) release(c *contract.Contract, step *Step, t Terms) {
	held := map[*Step][]Risk{}
	for _, risk := range step.Risks {
		if t.Allow.Has(c, risk, step.Topic) {
			continue
		}
		// A topic's keys wait together, for the approval of each that can lose records.
		causes := []*Step{step}
		if step.Action.Request() == Set {
			causes = ch.lossySteps()
		}
		for _, cause := range causes {
			switch a, found := approvalOf(c, *cause, risk, ch.now); {
			case !found || risk == MoveReplicas && t.MovesNeedAllow:
				held[cause] = append(held[cause], risk)
				step.AddNote(nearApproval(c, *cause, risk))
			case a.Expired(ch.now):
				held[cause] = append(held[cause], risk)
				step.AddNote(fmt.Sprintf("the approval at %s ended on %s", a.Pos, a.Until.Format(time.DateOnly)))
			default:
				step.Approved = a.Reason
			}
		}
	}
	for i := range ch.steps {
		if cause := &ch.steps[i]; held[cause] != nil {
			step.Held, step.Approved, step.Approve = true, "", append(step.Approve, approvalText(*cause, held[cause], ch.now))
		}
	}
	// An approval for one environment must not release the same step in another.
	if step.Approve != nil && len(c.Envs) > 0 {
		step.ApproveIn = c.Envs[len(c.Envs)-1]
	}
}

func isFor(c *contract.Contract, a contract.Approval, step Step, risk Risk) bool {
	return slices.Contains(a.Risks, string(risk)) && (a.Topic == step.Topic || a.Topic == c.BareTopic(step.Topic))
}

// nearApproval points out an approval of the same key with another value, or returns "".
func nearApproval(c *contract.Contract, step Step, risk Risk) string {
	key, _ := step.subject()
	for _, a := range c.Approvals {
		if isFor(c, a, step, risk) && a.Key == key && !approves(a, step) {
			return fmt.Sprintf("the approval at %s is for another value, %s", a.Pos, a.To)
		}
	}
	return ""
}

// approvalOf prefers one that is in date.
func approvalOf(c *contract.Contract, step Step, risk Risk, now time.Time) (match contract.Approval, found bool) {
	for _, a := range c.Approvals {
		if !isFor(c, a, step, risk) || !approves(a, step) {
			continue
		}
		if !a.Expired(now) {
			return a, true
		}
		match, found = a, true
	}
	return match, found
}

func approves(a contract.Approval, step Step) bool {
	key, to := step.subject()
	switch step.Action {
	case Delete:
		return true
	case Grow, Replicate:
		return (a.Key == key || a.Key == "") && a.To == to
	}
	value, err := topicconfig.Normalize(key, a.To)
	return a.Key == key && (a.To == to || err == nil && topicconfig.Equal(key, value, to))
}

// subject is what an approval names a step by.
func (s Step) subject() (key, to string) {
	switch {
	case s.Action == Grow:
		return "partitions", s.To
	case s.Action == Replicate:
		return "replicas", s.To
	case s.Action == Unset && s.To == "":
		return s.Key, "unset"
	}
	return s.Key, s.To
}

func approvalText(step Step, risks []Risk, now time.Time) string {
	risk := JoinRisks(risks)
	if len(risks) > 1 {
		risk = "[" + risk + "]"
	}
	text := "{risk: " + risk + ", topic: " + Scalar(step.Topic)
	if key, to := step.subject(); step.Action != Delete {
		human := topicconfig.Human(key, to)
		if back, err := topicconfig.Normalize(key, human); err == nil && back == to {
			to = human
		}
		text += ", key: " + Scalar(key) + ", to: " + Scalar(to)
	}
	return text + ", reason: WHY, until: " + now.Add(approvalLasts).UTC().Format(time.DateOnly) + "}"
}

var plainScalar = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)

// Scalar quotes what YAML would not read back as the same text.
func Scalar(text string) string {
	if _, err := strconv.Atoi(text); err == nil || plainScalar.MatchString(text) && !slices.Contains([]string{"null", "Null", "NULL"}, text) {
		return text
	}
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}
