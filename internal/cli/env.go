package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/topicguard/topicguard/internal/base/units"
)

// Consent is given for one command. A variable would give it to every command in the shell.
var neverFromEnv = []string{"yes", "allow", "show-data", "repair", "undo", "attest", "help", "version"}

// flagsFromEnv gives each flag that is not on the command line its TOPICGUARD_ variable.
func flagsFromEnv(flags *pflag.FlagSet, getenv func(string) string) error {
	// The two say where to look, so either flag beats the other's variable too.
	sourceGiven := flags.Changed("from") || flags.Changed("bootstrap-server")
	var errs []error
	flags.VisitAll(func(f *pflag.Flag) {
		name := "TOPICGUARD_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		value := getenv(name)
		if f.Changed || value == "" || slices.Contains(neverFromEnv, f.Name) || sourceGiven && (f.Name == "from" || f.Name == "bootstrap-server") {
			return
		}
		values := []string{value}
		if f.Value.Type() == "stringArray" {
			values = strings.Split(value, ",")
		}
		for _, v := range values {
			if err := flags.Set(f.Name, v); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

// A duration is a flag spelled as durations are in a contract.
type duration struct {
	value  *time.Duration
	orZero bool
}

func durationFlag(flags *pflag.FlagSet, value *time.Duration, name string, fallback time.Duration, usage string) {
	*value = fallback
	flags.Var(duration{value, name != "timeout" && name != "interval"}, name, usage)
}

func (d duration) Type() string   { return "duration" }
func (d duration) String() string { return units.Duration(d.value.Milliseconds()) }

func (d duration) Set(text string) (err error) {
	if *d.value, err = units.Period(text); err == nil && *d.value == 0 && !d.orZero {
		err = errors.New("it must be above zero")
	}
	return err
}
