package fileio

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"
)

func TestRead(t *testing.T) {
	limit, full := Limit{MiB: 1, For: "notes"}, strings.Repeat("x", 1<<20)
	if data, err := limit.Read("a", strings.NewReader(full)); err != nil || string(data) != full {
		t.Errorf("at the limit: %d bytes, %v", len(data), err)
	}
	if _, err := limit.Read("a", strings.NewReader(full+"x")); err == nil || err.Error() != "a is larger than 1 MiB, the limit for notes" {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := limit.Read("a", iotest.ErrReader(iotest.ErrTimeout)); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("a failed read: %v", err)
	}
}
