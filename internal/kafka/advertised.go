package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// advertisedError is a failure to connect to an address that the user did not give.
type advertisedError struct {
	addr, route string
	err         error
}

func (e *advertisedError) Unwrap() error { return e.err }

func (e *advertisedError) Error() string {
	cause := "no answer in time"
	if _, ok := errors.AsType[*net.DNSError](e.err); ok {
		cause = "the name does not resolve"
	} else if network, ok := errors.AsType[*net.OpError](e.err); ok && !network.Timeout() {
		cause = network.Err.Error()
	}
	if e.route != e.addr {
		return fmt.Sprintf("a broker advertises %s, and --broker-map sends that to %s, which cannot be reached (%s)", e.addr, e.route, cause)
	}
	return fmt.Sprintf("a broker advertises %s, which cannot be reached (%s); if it is up at another address, pass --broker-map %[1]s=HOST:PORT", e.addr, cause)
}

// tryAdvertised finds out whether any of the advertised brokers takes a connection. One
// that does is enough: the others may be restarting. If none does, it returns why and for how long.
func (d *Dialer) tryAdvertised(ctx context.Context, brokers []kmsg.MetadataResponseBroker) (lasted time.Duration, why error) {
	var addrs []string
	for _, b := range brokers {
		addrs = append(addrs, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))))
	}
	d.mu.Lock()
	proven := d.proven || slices.ContainsFunc(addrs, func(addr string) bool { return d.reached[addr] })
	d.mu.Unlock()
	began, failed := time.Now(), map[string]error(nil)
	if !proven {
		failed = d.dialAll(ctx, addrs)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stranded == nil {
		d.since = began
	}
	d.stranded, d.proven = failed, failed == nil
	return time.Since(d.since), failed[slices.Min(addrs)]
}

// dialAll returns the error of every address, or nil as soon as one connects.
func (d *Dialer) dialAll(ctx context.Context, addrs []string) map[string]error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	errs := make([]error, len(addrs))
	var dials sync.WaitGroup
	for i, addr := range addrs {
		dials.Go(func() {
			var conn net.Conn
			if conn, errs[i] = d.dial(ctx, addr, d.TLS); errs[i] == nil {
				cancel()
				_ = conn.Close() // no request was sent
			}
		})
	}
	dials.Wait()
	failed := map[string]error{}
	for i, addr := range addrs {
		if failed[addr] = errs[i]; d.hasReached(addr) { // a failed handshake is not the address's fault
			return nil
		}
	}
	return failed
}

// strandedCount returns how many addresses are stranded, if this error is of one of them.
func (d *Dialer) strandedCount(err error) int {
	if _, ok := errors.AsType[*advertisedError](err); !ok || d == nil {
		return 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.stranded)
}
