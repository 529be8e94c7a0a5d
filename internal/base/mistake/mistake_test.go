package mistake

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestAMistakeKeepsItsMarkAndItsCause(t *testing.T) {
	err := fmt.Errorf("the source: %w", Mark(io.EOF))
	if !Is(err) || !errors.Is(err, io.EOF) || err.Error() != "the source: EOF" {
		t.Errorf("got %v", err)
	}
	if Is(io.EOF) || Is(nil) {
		t.Error("an error without the mark counts as a mistake")
	}
}
