package schemes

import (
	"errors"
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
)

// A cause is why a statement failed, as far as that decides what to do next.
type cause uint8

const (
	unexplained cause = iota
	lost              // another try may work
	denied
	wrongSQL
	wrongValue // a value does not fit a type
)

// A fault is a driver's error, explained.
type fault struct {
	cause cause
	// code is the server's name for the error, or "" if no server spoke.
	code string
	text string
}

// Error leaves out a server's words where they may quote a cell.
func (f *fault) Error() string {
	if f.code != "" && f.cause != lost && f.cause != denied {
		return fmt.Sprintf("the statement failed with %s (its message may quote data, and is left out)", f.code)
	}
	return f.full()
}

func (f *fault) full() string {
	if f.code == "" {
		return f.text
	}
	return fmt.Sprintf("%s (%s)", f.text, f.code)
}

func causeOf(err error) cause {
	if f, ok := errors.AsType[*fault](err); ok {
		return f.cause
	}
	return unexplained
}

func (e *engine) explain(err error) *fault {
	f, ok := errors.AsType[*fault](err)
	if !ok {
		f = e.classify(err)
	}
	if e.user != "" {
		f.text = strings.NewReplacer(`"`+e.user+`"`, `"…"`, `'`+e.user+`'`, `'…'`).Replace(f.text)
	}
	f.text = strings.Join(strings.Fields(f.text), " ")
	return f
}

// atOpen rewords an error from before any row was read, when a server has no cell to quote.
func (e *engine) atOpen(err error) error {
	f, ok := errors.AsType[*fault](err)
	switch {
	case !ok || f.cause == lost || f.cause == denied:
		return err
	case f.cause == unexplained:
		return fmt.Errorf("%s: %s", e.name, f.full())
	}
	return mistake.Errorf("%s: %s", e.name, f.full())
}
