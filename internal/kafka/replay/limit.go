package replay

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxBatch bounds a batch once it is decompressed. Kafka limits only the compressed size, to 1 MiB by default.
const maxBatch = 256 << 20

var errBatchSize = fmt.Errorf("a batch decompresses to more than the limit of %d MiB", maxBatch>>20)

// boundedDecompressor takes one from a client that cannot connect: franz-go has no other way to set the bound.
func boundedDecompressor(limit int, buffers kgo.Pool) (kgo.Decompressor, error) {
	cl, err := kgo.NewClient(kgo.MaxDecompressBatchBytes(limit), kgo.WithDecompressor(kgo.DefaultDecompressor(buffers)),
		kgo.Dialer(func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }))
	if err != nil {
		return nil, err
	}
	defer cl.Close()
	return cl.OptValue(kgo.WithDecompressor).(kgo.Decompressor), nil
}
