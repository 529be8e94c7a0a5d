// Package retry paces loops that wait for a cluster.
package retry

import (
	"context"
	"time"
)

// A Backoff is a pause that doubles. It starts short, because most of what
// Kafka has to propagate takes milliseconds.
type Backoff struct{ next, longest time.Duration }

// UpTo returns a pause that grows to longest.
func UpTo(longest time.Duration) *Backoff { return Between(10*time.Millisecond, longest) }

// Between returns a pause that grows from first to longest.
func Between(first, longest time.Duration) *Backoff { return &Backoff{min(first, longest), longest} }

// Wait pauses, and reports whether the context is still live.
func (b *Backoff) Wait(ctx context.Context) bool {
	pause := b.next
	b.next = min(2*b.next, b.longest)
	return Sleep(ctx, pause)
}

// WaitUntil pauses no later than the deadline, and reports whether another try is due.
// The last try thus falls on the deadline itself.
func (b *Backoff) WaitUntil(ctx context.Context, deadline time.Time) bool {
	left := time.Until(deadline)
	b.next = min(b.next, max(left, 0))
	return left > 0 && b.Wait(ctx)
}

// Sleep pauses, and reports whether the context is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
