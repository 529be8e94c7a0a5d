// Package draft makes first versions of what a team writes down: a contract
// from what a cluster has, and waivers from what a check found.
package draft

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A Draft is a contract for a person to review.
type Draft struct {
	Topics []*contract.Topic
	Groups []*contract.Group
	// Notes say what was left out on purpose, and what was assumed.
	Notes []string
	// Gaps say what could not be read. A draft with any is incomplete.
	Gaps []string

	found    contract.Surveyed
	settling bool // reading again soon could close a gap
	id       string
	pinned   bool // else the id is only offered: a contract often serves several clusters
}

// FromFiles drafts what other tools' files declare.
func FromFiles(c *contract.Contract, filter contract.Filter) (*Draft, error) {
	// As on a cluster, a filter on groups leaves the topics alone.
	byTopic, err := c.Narrow(contract.Filter{Topics: filter.Topics})
	if err != nil {
		return nil, err
	}
	byGroup, err := byTopic.Narrow(contract.Filter{Groups: filter.Groups})
	if err != nil {
		return nil, err
	}
	d := &Draft{Topics: byTopic.Topics, Groups: byGroup.Groups, Notes: slices.Clone(c.Warnings), id: c.Cluster.ID.Value, pinned: true}
	d.markState()
	return d, nil
}

// markState makes each compact-only topic a state topic. With delete in its policy it would fail state/policy.
func (d *Draft) markState() {
	var expiring []string
	for _, t := range d.Topics {
		if policy, _ := t.Value(topicconfig.CleanupPolicy); topicconfig.Compacts(policy) && topicconfig.Deletes(policy) {
			expiring = append(expiring, t.Name)
		} else if topicconfig.Compacts(policy) {
			t.State = contract.DefaultState()
		}
	}
	d.note("no `state` section where the policy is compact,delete, as retention drops live keys; if a topic must keep them all, make it compact and add one", expiring)
}

func (d *Draft) note(what string, names []string) {
	if names != nil {
		d.Notes = append(d.Notes, what+": "+phrase.List(names, 8))
	}
}

// IsEmpty reports whether there is nothing to write.
func (d *Draft) IsEmpty() bool { return len(d.Topics)+len(d.Groups) == 0 }

// Text writes the draft, with its gaps and notes as comments, so that they stay with the file.
func (d *Draft) Text() ([]byte, error) {
	body, err := contract.Draft(d.Topics, d.Groups, d.found)
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString("# Drafted by topicguard init. What is stated here is judged, and what is not stated is not.\n")
	for _, gap := range d.Gaps {
		fmt.Fprintf(out, "# INCOMPLETE: %s\n", phrase.Printable(gap))
	}
	for _, note := range d.Notes {
		fmt.Fprintf(out, "# Note: %s\n", phrase.Printable(note))
	}
	version, sections, _ := bytes.Cut(body, []byte("\n"))
	fmt.Fprintf(out, "%s\n", version)
	if d.id != "" && d.pinned {
		fmt.Fprintf(out, "\ncluster: {id: %+q}\n", d.id)
	} else if d.id != "" {
		fmt.Fprintf(out, "\n# To refuse any other cluster:\n# cluster: {id: %+q}\n", d.id)
	}
	return append(out.Bytes(), sections...), nil
}

// Failures reads a draft's text back, and returns the errors that check would find in it. Without a snapshot they are lint's.
func Failures(text []byte, s *cluster.Snapshot, now time.Time) ([]finding.Finding, error) {
	c, err := contract.Parse([]contract.File{{Name: "the draft", Data: text}})
	if err != nil {
		return nil, err
	}
	var found []finding.Finding
	if s == nil {
		found = rules.Lint(c, rules.Selection{}, now)
	} else {
		found = rules.Check(c, s, rules.Selection{}, now)
	}
	return slices.DeleteFunc(found, func(f finding.Finding) bool { return !f.Fails(finding.Error) }), nil
}
