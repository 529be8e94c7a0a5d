package sqldb

import (
	"errors"
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
)

// A Cause is why a statement failed, as far as that decides what to do next.
type Cause uint8

// The causes.
const (
	Unexplained Cause = iota
	Lost              // another try may work
	Denied
	WrongSQL
	WrongValue // a value does not fit a type
)

// A Fault is a driver's error, explained.
type Fault struct {
	Cause Cause
	// Code is the server's name for the error, or "" if no server spoke.
	Code string
	Text string
}

// Error leaves out a server's words where they may quote a cell.
func (f *Fault) Error() string {
	if f.Code != "" && f.Cause != Lost && f.Cause != Denied {
		return fmt.Sprintf("the statement failed with %s (its message may quote data, and is left out)", f.Code)
	}
	return f.full()
}

func (f *Fault) full() string {
	if f.Code == "" {
		return f.Text
	}
	return fmt.Sprintf("%s (%s)", f.Text, f.Code)
}

func causeOf(err error) Cause {
	if f, ok := errors.AsType[*Fault](err); ok {
		return f.Cause
	}
	return Unexplained
}

func (e *Engine) explain(err error) *Fault {
	f, ok := errors.AsType[*Fault](err)
	if !ok {
		f = e.Classify(err)
	}
	if e.User != "" {
		f.Text = strings.NewReplacer(`"`+e.User+`"`, `"…"`, `'`+e.User+`'`, `'…'`).Replace(f.Text)
	}
	f.Text = strings.Join(strings.Fields(f.Text), " ")
	return f
}

// atOpen rewords an error from before any row was read, when a server has no cell to quote.
func (e *Engine) atOpen(err error) error {
	f, ok := errors.AsType[*Fault](err)
	switch {
	case !ok || f.Cause == Lost || f.Cause == Denied:
		return err
	case f.Cause == Unexplained:
		return fmt.Errorf("%s: %s", e.Name, f.full())
	}
	return mistake.Errorf("%s: %s", e.Name, f.full())
}
