// Package topicguard makes Kafka topics what their contract says, and proves it from the broker.
//
// A service embeds its contract, and calls [Ensure] on its own franz-go client
// before it starts to consume. It writes a state topic with a [Writer], and
// bootstraps from one with [Replay]. The package never exits, prints or logs.
package topicguard

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/contract/foreign"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/workflow/apply"
	"github.com/topicguard/topicguard/internal/workflow/monitor"
)

// A Contract says what topics and groups must be. It is safe for concurrent use.
type Contract struct{ c *contract.Contract }

// Load reads a contract from a file, or from the YAML files in and below a folder,
// and lays the named environments over it. Use an [embed.FS], or [os.DirFS].
//
// The files may be Strimzi KafkaTopic resources or topicctl files too: see [Contract.Warnings].
func Load(fsys fs.FS, name string, envs ...string) (*Contract, error) {
	files, err := contract.ReadFS(fsys, name)
	if err != nil {
		return nil, err
	}
	c, err := foreign.Load(files, foreign.Options{Envs: envs})
	if err == nil {
		err = rules.CheckWaivers(c)
	}
	if err != nil {
		return nil, err
	}
	return &Contract{c}, nil
}

// Warnings returns what Strimzi and topicctl files hold that the contract does not,
// such as a setting outside its section, each with its file and line.
func (c *Contract) Warnings() []string { return slices.Clone(c.c.Warnings) }

// Check judges the cluster against the contract. It changes nothing, even if the client may auto-create topics.
//
// The error is nil only if everything asked for was observed and holds. Otherwise
// it is [ErrFailed] or [ErrUnknown] with a report, or another error without one.
func Check(ctx context.Context, client *kgo.Client, c *Contract, options ...Option) (*Report, error) {
	r, err := prepare(client, c, options)
	if err != nil {
		return nil, err
	}
	r.rules = r.rules.NotIn(rules.WithHistory)
	if !r.rules.Judges("check", r.contract) {
		return nil, errNothing
	}
	o := monitor.Options{Rules: r.rules, FailOn: finding.Error, Wait: r.wait, Interval: 5 * time.Second}
	result := monitor.Check(ctx, r.client, r.contract, o)
	return conclude(ctx, result.Report("check", o))
}

// Ensure creates, grows and configures the contract's topics until the broker shows
// them as declared, also when another client creates one first. Several services may
// call it at once. It removes only what the contract declares unset or absent.
// It holds a risky step unless [Allow] names it or the contract approves it. Only [Allow] starts a move of replicas.
//
// It proves existence, counts, declared configs, the cluster id and that the topics take
// writes with acks=all. It does not prove groups. A service should pass [Owner] and [OwnedOnly].
// Its errors are those of [Check]. If the context ends after it has planned a step, it returns the steps with the context's error.
func Ensure(ctx context.Context, client *kgo.Client, c *Contract, options ...Option) (*Report, error) {
	r, err := prepare(client, c, options)
	if err != nil {
		return nil, err
	}
	if !apply.Judges(r.rules, r.contract) {
		return nil, errNothing
	}
	// The caller's own consumers may be among the groups, and may not start until this returns.
	result := apply.Run(ctx, r.client, r.contract, apply.Options{
		Rules: r.rules, Allow: r.allow, Owners: r.owners, OwnedOnly: r.ownedOnly, Wait: r.wait, LeaveGroups: true, MovesNeedAllow: true,
	})
	return conclude(ctx, report.New("apply", r.contract, result.Snapshot, r.rules, result.Findings, finding.Error).WithSteps(result.Steps, nil))
}

var errNothing = errors.New("topicguard: the contract and the options leave no rule to judge")
