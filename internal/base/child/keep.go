package child

import (
	"context"
	"fmt"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
)

// Keep runs a command, and starts it again whenever it ends, until stop is
// called. A port-forward dies with the pod behind it, which a deployment replaces.
func Keep(c Command, say func(string)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for pause := retry.Between(200*time.Millisecond, 3*time.Second); ; {
			p, err := Start(context.Background(), c) // being stopped is no error to tell of
			if err != nil {
				say(err.Error())
				return
			}
			select {
			case <-p.Done():
				say(fmt.Sprintf("it exited with %d, and is started again", p.code))
			case <-ctx.Done():
			}
			if p.Sweep(); !pause.Wait(ctx) {
				return
			}
		}
	}()
	return func() { cancel(); <-stopped }
}
