package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/state/history"
	"github.com/topicguard/topicguard/internal/workflow/monitor"
)

func (sys System) lint() *cobra.Command {
	var (
		scope scopeFlags
		out   outputFlags
	)
	cmd := &cobra.Command{
		Use:     "lint",
		Short:   "Judge the contract alone",
		Example: "  topicguard lint\n  topicguard lint -f contracts/ --env prod --fail-on warning",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := out.prepare(); err != nil {
				return err
			}
			c, sel, err := scope.load(sys)
			if err != nil {
				return err
			}
			if !sel.Judges("lint", c) {
				return errNothingToJudge
			}
			return out.emit(cmd.Context(), sys, sys.Stdout, report.New("lint", c, nil, sel, rules.Lint(c, sel, time.Now()), out.level()))
		},
	}
	scope.register(cmd.Flags())
	out.register(cmd.Flags())
	return cmd
}

type checkFlags struct {
	scope          scopeFlags
	cluster        clusterFlags
	saved          savedFlags
	out            outputFlags
	history        historyFlag
	waivers        waiverFlags
	wait, interval time.Duration
}

func (sys System) check() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Judge a cluster against the contract, live or from saved output",
		Long: `Judge a cluster against the contract, live or from saved output.

It changes nothing. What it cannot observe is unknown, and never a pass.`,
		Example: `  topicguard check -b localhost:9092
  topicguard check -b localhost:9092 --owner payment --skip group --wait 5m
  kustomize build overlays/prod | topicguard check -f - -b localhost:9092
  topicguard check -b localhost:9092 --write-waivers waivers.yaml
  kafka-configs.sh --bootstrap-server localhost:9092 --describe --entity-type topics --all 2>&1 |
    topicguard check --from - --only config`,
		Args: cobra.NoArgs,
		// As a variable it would make every check in the shell pass.
		PersistentPreRunE: sys.envExcept("TOPICGUARD_WRITE_WAIVERS"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.waivers.prepare(); err != nil {
				return err
			}
			if err := f.out.prepare(); err != nil {
				return err
			}
			defer sys.roomyHeap()()
			c, sel, err := f.scope.load(sys)
			if err != nil {
				return err
			}
			o, err := f.history.options("check", c, sel)
			if err != nil {
				return err
			}
			r, err := f.judge(cmd.Context(), sys, c, o)
			if err == nil && cmd.Context().Err() == nil {
				err = f.waivers.write(sys, f.scope, c, r, f.out.level())
			}
			if err != nil {
				return err
			}
			return f.out.emit(cmd.Context(), sys, sys.Stdout, r.Report("check", c, o, f.out.level()))
		},
	}
	f.scope.register(cmd.Flags())
	f.cluster.register(cmd.Flags())
	f.saved.register(cmd.Flags())
	f.history.register(cmd.Flags())
	f.waivers.register(cmd.Flags())
	f.out.register(cmd.Flags())
	durationFlag(cmd.Flags(), &f.wait, "wait", 0, "keep checking for so long, until it passes")
	durationFlag(cmd.Flags(), &f.interval, "interval", 5*time.Second, "the longest pause between two checks")
	return cmd
}

func (f *checkFlags) judge(ctx context.Context, sys System, c *contract.Contract, o monitor.Options) (monitor.Result, error) {
	if f.saved.from != nil {
		s, err := f.saved.read(sys, f.cluster)
		if err != nil {
			return monitor.Result{}, err
		}
		return monitor.Judge(c, s, o), nil
	}
	k, done, err := f.cluster.connect(sys)
	if err != nil {
		return monitor.Result{}, errors.Join(err, errors.New("or judge saved output with --from FILE"))
	}
	defer done()
	o.FailOn, o.Wait, o.Interval, o.Waiting = f.out.level(), f.wait, f.interval, sys.waiting(f.out)
	return monitor.Check(ctx, k, c, o), nil
}

// historyFlag gives a check the drills that have been run.
type historyFlag struct{ dir string }

func (f *historyFlag) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.dir, "history", "", "the `folder` of drill results, to judge state/overdue and state/failing")
}

func (f *historyFlag) options(command string, c *contract.Contract, sel rules.Selection) (o monitor.Options, err error) {
	if o.Rules = sel; f.dir != "" {
		o.History, err = history.Open(f.dir)
	} else {
		sel = sel.Skip(rules.NeedHistory...)
	}
	if err == nil && !sel.Judges(command, c) {
		err = errNothingToJudge
	}
	return o, err
}

// waiting returns a function that says what a check is waiting for, whenever that changes.
func (sys System) waiting(out outputFlags) func(monitor.Result) {
	var last string
	return func(r monitor.Result) {
		if now := report.Obstacle(r.Findings, out.level()); now != last {
			last = now
			sys.say("waiting: " + now)
		}
	}
}
