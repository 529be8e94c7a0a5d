package cli

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/workflow/migrate"
)

var completionExamples = map[string]string{
	"bash":       "  source <(topicguard completion bash)",
	"zsh":        `  topicguard completion zsh > ~/.zfunc/_topicguard`,
	"fish":       "  topicguard completion fish > ~/.config/fish/completions/topicguard.fish",
	"powershell": "  topicguard completion powershell | Out-String | Invoke-Expression",
}

func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"}) // it was just added
	cmd.Example = completionExamples["bash"] + "\n" + completionExamples["fish"]
	// Cobra would print the help and succeed, and a shell that sources that runs its examples.
	cmd.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
	for _, shell := range cmd.Commands() {
		shell.Example = completionExamples[shell.Name()]
	}
}

// teachCompletions covers the arguments and flags of a command and its subcommands. It goes
// by their names, so that a new command needs no wiring. Nothing here asks a cluster.
func (sys System) teachCompletions(cmd *cobra.Command, byFlag map[string]cobra.CompletionFunc) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if offer := byFlag[f.Name]; offer != nil {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, offer) // a command's own choice stands
		} else if f.Value.Type() == "duration" || f.Value.Type() == "int" {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.NoFileCompletions)
		}
	})
	if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = sys.argumentCompletion(cmd)
	}
	for _, sub := range cmd.Commands() {
		sys.teachCompletions(sub, byFlag)
	}
}

func (sys System) argumentCompletion(cmd *cobra.Command) cobra.CompletionFunc {
	switch {
	case strings.Contains(cmd.Use, "-- CMD"):
		return nil // the shell's own
	case cmd.Name() == "drill", cmd.Name() == "repair":
		return sys.declared(topicNames(func(t *contract.Topic) bool { return t.State != nil }))
	case cmd.Name() == "probe":
		return onlyOne(sys.declared(topicNames(func(t *contract.Topic) bool { return t.State != nil && t.State.Probe != nil })))
	case cmd.Name() == "docs":
		return sys.declared(topicNames(anyTopic))
	case cmd.HasParent() && cmd.Parent().Name() == "migrate":
		return onlyOne(sys.declared(migrationNames))
	}
	return cobra.NoFileCompletions
}

func (sys System) flagCompletions() map[string]cobra.CompletionFunc {
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	return map[string]cobra.CompletionFunc{
		"format": completeFormat, "report": completeReport, "only": commaSeparated(ruleNames), "skip": commaSeparated(ruleNames),
		"fail-on": oneOf("error", "warning"), "envelope": oneOf(contract.Envelopes...), "key-format": oneOf(contract.Formats...), "value-format": oneOf(contract.Formats...),
		"allow":  commaSeparated(func() []string { return contract.RiskNames }),
		"attest": commaSeparated(func() []string { return migrate.Attestable }),
		"env":    sys.environments, "topic": sys.declared(topicNames(anyTopic)), "group": sys.declared(groupNames), "owner": sys.declared(ownerNames),
		"file": cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt), "history": folders,
		"bootstrap-server": cobra.NoFileCompletions, "listen": cobra.NoFileCompletions, "memory": cobra.NoFileCompletions, "key": cobra.NoFileCompletions,
	}
}

// Shells expand what they are offered, so a name from a contract is offered only if there is nothing in it to expand.
var shellSafe = regexp.MustCompile(`^[\w.,:@/+=-]+(\t|$)`)

func offer(choices []string, typed string) ([]string, cobra.ShellCompDirective) {
	choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	return slices.DeleteFunc(choices, func(c string) bool { return !strings.HasPrefix(c, typed) || !shellSafe.MatchString(c) }), cobra.ShellCompDirectiveNoFileComp
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(choices, typed)
	}
}

func onlyOne(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return offer(nil, typed)
		}
		return complete(cmd, args, typed)
	}
}

func commaSeparated(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var all []string
		for _, choice := range choices() {
			all = append(all, typed[:strings.LastIndex(typed, ",")+1]+choice)
		}
		return offer(all, typed)
	}
}

func ruleNames() (names []string) {
	for _, r := range rules.All() {
		names = append(names, r.Area(), cobra.CompletionWithDesc(r.ID, strings.ReplaceAll(r.Holds, "`", "")))
	}
	return names
}

func completeFormat(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if cmd.Name() == "watch" {
		return offer(logFormats, typed)
	}
	return offer(slices.Collect(maps.Keys(report.Formats)), typed)
}

func completeReport(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(typed, "=") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var all []string
	for name := range report.Formats {
		all = append(all, name+"=")
	}
	choices, directive := offer(all, typed)
	return choices, directive | cobra.ShellCompDirectiveNoSpace
}
