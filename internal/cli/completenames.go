package cli

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/topicguard/topicguard/internal/contract"
)

// typedScope returns the contract's flags as typed so far, and a System that neither waits for input nor speaks.
func (sys System) typedScope(cmd *cobra.Command) (scopeFlags, System) {
	_ = flagsFromEnv(cmd.Flags(), sys.Getenv) // the command itself will say what is wrong
	typed := func(name string) (values []string) {
		all, _ := cmd.Flags().GetStringArray(name)
		for _, value := range all { // cobra parses the line twice
			if !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		return values
	}
	sys.piped, sys.Stderr = &piped{from: strings.NewReader("")}, io.Discard
	scope := scopeFlags{files: typed("file"), envs: typed("env")}
	scope.foreign.Cluster, _ = cmd.Flags().GetString("cluster")
	scope.foreign.OwnerLabel, _ = cmd.Flags().GetString("owner-label")
	return scope, sys
}

// declared offers names from the contract. One that does not load offers none.
func (sys System) declared(names func(*contract.Contract) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		scope, quiet := sys.typedScope(cmd)
		c, _, err := scope.load(quiet)
		if err != nil {
			return offer(nil, typed)
		}
		return offer(slices.DeleteFunc(names(c), func(name string) bool { return slices.Contains(args, name) || strings.Contains(name, "\t") }), typed)
	}
}

// environments reads the files itself, since a contract may not load until one is chosen.
func (sys System) environments(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	scope, quiet := sys.typedScope(cmd)
	files, _ := scope.read(quiet)
	var doc struct{ Environments map[string]yaml.Node }
	for _, file := range files {
		for docs := yaml.NewDecoder(bytes.NewReader(file.Data)); docs.Decode(&doc) == nil; {
			continue // each document adds to the map
		}
	}
	return offer(slices.DeleteFunc(slices.Collect(maps.Keys(doc.Environments)), func(name string) bool { return strings.Contains(name, "\t") }), typed)
}

func anyTopic(*contract.Topic) bool { return true }

func topicNames(wanted func(*contract.Topic) bool) func(*contract.Contract) []string {
	return func(c *contract.Contract) (names []string) {
		for _, t := range c.Topics {
			if wanted(t) {
				names = append(names, t.Name)
			}
		}
		return names
	}
}

func groupNames(c *contract.Contract) (names []string) {
	for _, g := range c.Groups {
		names = append(names, g.Name)
	}
	return names
}

func ownerNames(c *contract.Contract) (names []string) {
	for _, t := range c.Topics {
		names = append(names, t.Owner)
	}
	for _, g := range c.Groups {
		names = append(names, g.Owner)
	}
	return names
}

func migrationNames(c *contract.Contract) (names []string) {
	for _, m := range c.Migrations {
		names = append(names, m.Name)
	}
	return names
}
