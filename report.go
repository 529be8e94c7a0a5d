package topicguard

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
)

var (
	// ErrFailed means that a rule is broken, or that a step is held or was refused.
	ErrFailed = errors.New("topicguard: the cluster does not meet the contract")
	// ErrUnknown means that nothing failed, but something that could have was not observed.
	ErrUnknown = errors.New("topicguard: the cluster could not be judged")
)

// A Report is what was found and done. Its fields mean what they do in the command's JSON.
type Report struct {
	Verdict  string // pass, fail or unknown
	Findings []Finding
	Steps    []Step

	text string
}

// A Finding is one thing that is wrong, or that could not be judged.
type Finding struct {
	Rule       string
	Level      string // error, warning, info, waived or unknown
	Topic      string
	Group      string
	Key        string
	Partitions []int32
	Want, Got  string
	Message    string
	Fix        string
	// Cause is a short id, or for an unknown the reason why it was not judged.
	Cause string
	// File and Line are the place in the contract, if it has one.
	File string
	Line int
}

// A Step is one change that [Ensure] made or could not make.
type Step struct {
	Action   string // create, grow, set, unset, replicate or delete
	Topic    string
	Key      string
	From, To string
	Held     bool
	Status   string // planned, sent, done, lost-race or refused
	Owner    string // of the topic
}

// String returns the report as the command prints it.
func (r *Report) String() string { return r.text }

func conclude(ctx context.Context, r *report.Report) (*Report, error) {
	cancelled := ctx.Err()
	if cancelled != nil && len(r.Steps) == 0 {
		return nil, cancelled
	}
	if cancelled != nil {
		// What could not be read any more says nothing of the cluster. The steps were still taken.
		r.Verdict, r.Findings, r.Refusal = finding.Undecided, nil, "the call was cancelled"
	}
	var text strings.Builder
	_ = report.Text(&text, r, report.Style{}) // a Builder does not fail
	out := &Report{Verdict: string(r.Verdict), text: text.String()}
	for _, f := range r.Findings {
		out.Findings = append(out.Findings, Finding{
			Rule: f.Rule, Level: string(f.Level), Topic: f.Topic, Group: f.Group, Key: f.Key, Partitions: f.Partitions,
			Want: f.Want, Got: f.Got, Message: f.Message, Fix: f.Fix, Cause: f.Cause, File: f.File, Line: f.Line,
		})
	}
	for _, s := range r.Steps {
		out.Steps = append(out.Steps, Step{string(s.Action), s.Topic, s.Key, s.From, s.To, s.Held, string(s.Status), s.Owner})
	}
	if cancelled != nil {
		return out, cancelled
	}
	if kind := map[finding.Verdict]error{finding.Fail: ErrFailed, finding.Undecided: ErrUnknown}[r.Verdict]; kind != nil {
		return out, fmt.Errorf("%w: %s", kind, report.Obstacle(r.Findings, finding.Error))
	}
	return out, nil
}
