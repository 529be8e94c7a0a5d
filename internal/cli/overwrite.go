package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/topicguard/topicguard/internal/base/fileio"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/clientconf"
	"github.com/topicguard/topicguard/internal/source/schemes"
	"github.com/topicguard/topicguard/internal/state/history"
	"github.com/topicguard/topicguard/internal/workflow/migrate"
)

// An output is a file that a flag has the run write.
type output struct{ flag, path string }

// refuseOverwrite refuses a call that would write to one of its inputs, or twice to one file. It
// looks at the flags, and runs before every command, so that no command can forget an input.
func (sys System) refuseOverwrite(cmd *cobra.Command, args []string) error {
	outputs := outputsOf(cmd)
	for _, dir := range given(cmd, "history") {
		if strings.Contains(dir, "://") { // its password would become the name of a folder
			return errors.New("--history takes a folder, and not a URL")
		}
	}
	if outputs == nil {
		return nil
	}
	inputs := sys.inputsOf(cmd, args)
	for _, out := range outputs {
		others := slices.Clone(inputs)
		for _, other := range outputs {
			if other.flag != out.flag {
				others = append(others, other.path)
			}
		}
		replaces := func(path string) bool { return path != "" && fileio.Replaces(out.path, path) }
		// Any YAML file may be a part of a contract.
		if contract.IsYAML(out.path) || slices.ContainsFunc(others, replaces) || sys.isStdin(out.path) {
			return fmt.Errorf("--%s would overwrite %s, which this command may use", out.flag, out.path)
		}
	}
	return nil
}

func given(cmd *cobra.Command, flag string) []string {
	f := cmd.Flags().Lookup(flag)
	if f == nil {
		return nil
	}
	return slices.DeleteFunc(valuesOf(f), isBlank)
}

// outputsOf leaves out --write-waivers and rehearse --write, which are meant to rewrite a contract's file.
func outputsOf(cmd *cobra.Command) (outputs []output) {
	for _, spec := range given(cmd, "report") {
		if _, path, _ := strings.Cut(spec, "="); path != "" {
			outputs = append(outputs, output{"report", path})
		}
	}
	for _, flag := range []string{"export", "differences", "keys"} {
		for _, path := range given(cmd, flag) {
			outputs = append(outputs, output{flag, path})
		}
	}
	return outputs
}

// inputsOf returns the paths that the run may read. It errs on the side of too many.
func (sys System) inputsOf(cmd *cobra.Command, args []string) []string {
	paths := slices.Concat(given(cmd, "file"), given(cmd, "from"), given(cmd, "base"), given(cmd, "undo"), given(cmd, "write-waivers"), sys.contractInputs(cmd))
	settings := strings.Join(slices.DeleteFunc(given(cmd, "command-config"), isPipe), "")
	paths = append(paths, clientconf.Files(settings, given(cmd, "client-setting"))...)
	for _, url := range given(cmd, "source") {
		paths = append(paths, schemes.Files(schemes.Parse(url, ""))...)
	}
	for _, spec := range given(cmd, "copy") {
		if _, url, _ := strings.Cut(spec, "="); url != "" {
			paths = append(paths, schemes.Files(schemes.Parse(url, ""))...)
		}
	}
	for _, dir := range given(cmd, "history") {
		runs, _ := history.Files(dir) // opening the history reports it
		paths = append(paths, runs...)
	}
	for _, line := range slices.Concat(given(cmd, "before"), given(cmd, "rebuild"), given(cmd, "tunnel")) {
		paths = append(paths, scriptsOf(strings.Fields(line))...)
	}
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		paths = append(paths, scriptsOf(args[dash:])...)
	}
	return paths
}

// scriptsOf returns a command's program, and its arguments that are scripts or jars. It may well read a report.
func scriptsOf(words []string) (paths []string) {
	// An argument may be a line of shell, as after sh -c.
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|'"()`, r) }
	for i, word := range slices.Concat(words, strings.FieldsFunc(strings.Join(words, " "), isBreak)) {
		if i == 0 || slices.Contains([]string{".sh", ".py", ".js", ".ts", ".jar"}, filepath.Ext(word)) {
			paths = append(paths, word)
		}
	}
	return paths
}

// contractInputs returns the contract's files, and those that it names. The command itself reports a contract that does not load.
func (sys System) contractInputs(cmd *cobra.Command) (paths []string) {
	scope := scopeFlags{files: given(cmd, "file"), envs: given(cmd, "env"), warn: func(string) {}}
	scope.foreign.Cluster = strings.Join(given(cmd, "cluster"), "")
	names := scope.files
	if len(names) == 0 {
		names = []string{defaultContract}
	}
	var files []contract.File
	var sources []contract.Source
	for _, name := range names {
		if isPipe(name) {
			continue
		}
		found, _ := contract.ReadFiles([]string{name}, sys.piped.reader())
		files = append(files, found...)
	}
	for _, f := range files {
		paths, sources = append(paths, f.Name), append(sources, f.MentionedSources()...)
	}
	if c, err := scope.parse(files); err == nil {
		paths, sources = append(paths, migrate.Files(c)...), append(sources, c.Sources()...)
		for _, other := range c.Clusters {
			if !isPipe(other.Config) {
				paths = append(paths, clientconf.Files(other.Config, nil)...)
			}
		}
	}
	for _, s := range sources {
		url, _ := s.Expand(sys.Getenv)
		at := schemes.Parse(url, s.Dir)
		paths = append(paths, schemes.Files(at)...)
		// A family's url stands for a file of each member.
		members, _ := filepath.Glob(contract.AsGlob(at.Path)) // a path that is no glob has no members
		for _, at.Path = range members {
			paths = append(paths, schemes.Files(at)...)
		}
	}
	return paths
}

// isPipe finds an input such as <(...), which can be read only once, and so is left to the command.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeCharDevice) != 0
}

func (sys System) isStdin(path string) bool {
	stdin, ok := sys.Stdin.(*os.File)
	if !ok {
		return false
	}
	in, errIn := stdin.Stat()
	out, errOut := os.Stat(path)
	return errIn == nil && errOut == nil && out.Mode().IsRegular() && os.SameFile(in, out)
}
