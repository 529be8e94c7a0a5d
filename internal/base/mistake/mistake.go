// Package mistake marks an error in what the user gave, such as a missing column or a damaged file.
// A command ends on one with exit code 2. Any other error means that something could not be observed.
package mistake

import (
	"errors"
	"fmt"
)

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Mark makes an error a mistake.
func Mark(err error) error { return marked{err} }

// Errorf formats a mistake, as fmt.Errorf does.
func Errorf(format string, args ...any) error { return marked{fmt.Errorf(format, args...)} }

// Is reports whether an error is a mistake, or wraps one.
func Is(err error) bool { return errors.As(err, new(marked)) }
