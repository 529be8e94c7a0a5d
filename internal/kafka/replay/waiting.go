package replay

import (
	"context"
	"errors"

	"github.com/topicguard/topicguard/internal/kafka"
)

var errFound = errors.New("found a record")

// HasRecord reports whether a consumer would be given any record between two
// offsets. Lag alone cannot say: transaction markers and aborted records count in it.
func HasRecord(ctx context.Context, k *kafka.Client, topic string, partition int32, from, end int64) (bool, error) {
	l := New(k, topic)
	leaders, err := l.leaders(ctx)
	if err != nil {
		return false, err
	}
	l.Ends, l.latest = make([]int64, partition+1), make([]int64, partition+1)
	c := l.cursor(partition, leaders, from, end, func(int32) Sink { return Sink{Record: func(*Record) error { return errFound }} })
	for c.position < c.end {
		switch err := c.step(ctx); {
		case errors.Is(err, errFound):
			return true, nil
		case errors.Is(err, errTransaction):
			return false, nil
		case err != nil:
			return false, err
		}
	}
	return false, nil
}
