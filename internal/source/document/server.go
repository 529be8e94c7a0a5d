package document

import (
	"context"
	"time"

	"github.com/topicguard/topicguard/internal/base/retry"
)

// Reach tries a first request until the server answers or the time is up. An answer that is a refusal is final.
func Reach(ctx context.Context, timeout time.Duration, try func() (answered bool, err error)) error {
	deadline, pause := time.Now().Add(timeout), retry.UpTo(time.Second)
	for {
		answered, err := try()
		if err == nil || answered || !pause.WaitUntil(ctx, deadline) {
			return err
		}
	}
}
