package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// mayBeEmpty are the empty key, and the lists that are at their strictest with nothing in them.
var mayBeEmpty = []string{"key", "skip", "allow"}

// refuseEmpty refuses an empty name, as from a shell variable that is
// not set. It would read as "not given", and the run would judge less.
func refuseEmpty(cmd *cobra.Command, args []string) error {
	var errs []error
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if isEmpty(f) && !slices.Contains(mayBeEmpty, f.Name) {
			errs = append(errs, fmt.Errorf("--%s is empty; give it a value, or leave it out", f.Name))
		}
	})
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args = args[:dash]
	}
	if slices.ContainsFunc(args, isBlank) {
		errs = append(errs, errors.New("an argument is empty"))
	}
	return errors.Join(errs...)
}

func isEmpty(f *pflag.Flag) bool {
	values := valuesOf(f)
	return len(values) == 0 || slices.ContainsFunc(values, isBlank)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func valuesOf(f *pflag.Flag) []string {
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}
