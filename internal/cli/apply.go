package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/workflow/apply"
)

// changeFlags are those of every command that plans.
type changeFlags struct {
	commonFlags
	allow []string
	wait  time.Duration

	ownedOnly bool
}

func (f *changeFlags) register(flags *pflag.FlagSet) {
	f.commonFlags.register(flags)
	flags.StringSliceVar(&f.allow, "allow", nil, "release the steps held for these `risks`: data-loss, key-remap, streams-reset")
	flags.BoolVar(&f.ownedOnly, "owned-only", false, "with --owner, change no topic of another owner that its groups read")
}

var errNoOwner = errors.New("--owned-only needs --owner")

// load reads the contract, in which the command must have something to judge.
func (f *changeFlags) load(sys System, judges func(rules.Selection, *contract.Contract) bool) (*contract.Contract, apply.Options, error) {
	risks, err := plan.ParseRisks("--allow", f.allow)
	if err = errors.Join(err, f.out.prepare()); err != nil {
		return nil, apply.Options{}, err
	}
	if f.ownedOnly && f.scope.filter.Owners == nil {
		return nil, apply.Options{}, errNoOwner
	}
	c, sel, err := f.scope.load(sys)
	switch {
	case err != nil, judges(sel, c):
	case judges(rules.Selection{}, c):
		err = errNothingToJudge
	default:
		err = errors.New("there is nothing to apply: the contract, or the part of it that was chosen, declares no topic")
	}
	return c, apply.Options{Rules: sel, Allow: risks, Owners: f.scope.filter.Owners, OwnedOnly: f.ownedOnly, Wait: f.wait, Progress: sys.say}, err
}

func (f *changeFlags) report(command string, c *contract.Contract, o apply.Options, r apply.Result) *report.Report {
	return report.New(command, c, r.Snapshot, o.Rules, r.Findings, f.out.level()).WithSteps(r.Steps, r.Refusal)
}

func (sys System) plan() *cobra.Command {
	var (
		f        changeFlags
		saved    savedFlags
		exitCode bool
	)
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show the changes that apply would make",
		Long: `Show the changes that apply would make, validated by the broker where the credentials allow.

It fails for what apply could not put right: a held step, a refused one, too many partitions or another replica count.`,
		Example: "  topicguard plan -b localhost:9092\n  topicguard plan -b localhost:9092 --env prod --exit-code",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, o, err := f.load(sys, apply.Judges)
			if err != nil {
				return err
			}
			result, err := f.plan(cmd.Context(), sys, saved, c, o)
			if err != nil {
				return err
			}
			r := f.report("plan", c, o, result)
			if exitCode && len(r.Steps) > 0 {
				r.Verdict = finding.Fail
			}
			return f.out.emit(cmd.Context(), sys, sys.Stdout, r)
		},
	}
	f.register(cmd.Flags())
	saved.register(cmd.Flags())
	durationFlag(cmd.Flags(), &f.wait, "wait", 0, "wait so long for the broker to come up")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 1 if there is anything to change")
	return cmd
}

func (f *changeFlags) plan(ctx context.Context, sys System, saved savedFlags, c *contract.Contract, o apply.Options) (apply.Result, error) {
	if saved.from != nil {
		s, err := saved.read(sys, f.cluster)
		if err != nil {
			return apply.Result{}, err
		}
		return apply.Preview(c, s, o), nil
	}
	k, done, err := f.cluster.connect(sys)
	if err != nil {
		return apply.Result{}, err
	}
	defer done()
	return apply.Plan(ctx, k, c, o), nil
}

func (sys System) apply() *cobra.Command {
	var (
		f   changeFlags
		yes bool
	)
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Bring the cluster to the contract, and read the result back",
		Long: `Bring the cluster to the contract, and read the result back.

It creates topics, adds partitions and sets configs, also when another client creates a topic first.
It deletes nothing. A step that could destroy records, move the keys of a compacted or ordered topic, or
break a Kafka Streams app is held until --allow names its risk.`,
		Example: "  topicguard apply -b localhost:9092\n  topicguard apply -b kafka:9092 --env prod --yes --wait 5m",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			c, o, err := f.load(sys, apply.Judges)
			if err != nil {
				return err
			}
			k, done, err := f.cluster.connect(sys)
			if err != nil {
				return err
			}
			defer done()
			o.Confirm = sys.confirmSteps(ctx, yes)
			result := apply.Run(ctx, k, c, o)
			if ctx.Err() != nil && result.Refusal == nil {
				_ = report.Steps(sys.Stderr, result.Steps, report.Style{}) // the interrupt is the error to report
			}
			return f.out.emit(ctx, sys, sys.Stdout, f.report("apply", c, o, result))
		},
	}
	f.register(cmd.Flags())
	durationFlag(cmd.Flags(), &f.wait, "wait", 0, "wait so long for the broker to come up, and for classic groups to hold new partitions")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}
