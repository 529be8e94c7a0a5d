package child

import (
	"context"
	"errors"
	"testing"
)

func TestNothingStartsAfterAnInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	command := Command{Args: Shell("exit 7")}
	if code, err := Run(ctx, command); code != 7 || err != nil {
		t.Fatalf("before the interrupt: exit %d, %v", code, err)
	}
	interrupt()
	if p, err := Start(ctx, command); p != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("after the interrupt: %v, %v", p, err)
	}
}
