package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/report"
)

// confirmSteps returns the question that apply asks, or with --yes none.
func (sys System) confirmSteps(ctx context.Context, yes bool) func([]plan.Step) error {
	if yes {
		return nil
	}
	return func(steps []plan.Step) error {
		return sys.confirm(ctx, func() string {
			_ = report.Steps(sys.Stderr, steps, report.Style{Color: sys.colors(sys.Stderr), Verbose: true}) // it is a terminal
			if slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Held }) {
				return "Take the steps that are not held?"
			}
			return "Take these steps?"
		})
	}
}

// confirm asks on the terminal. The question may first show what it is about.
func (sys System) confirm(ctx context.Context, question func() string) error {
	if !isTerminal(sys.Stdin) || !isTerminal(sys.Stderr) {
		return errors.New("there is no terminal to ask on; pass --yes to go ahead")
	}
	fmt.Fprintf(sys.Stderr, "\n%s [y/N] ", question())
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(sys.Stdin).ReadString('\n') // an error reads as no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	defer fmt.Fprintln(sys.Stderr)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("the answer was no")
		}
		return nil
	}
}
