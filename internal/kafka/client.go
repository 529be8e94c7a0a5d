// Package kafka reads and changes a cluster.
//
// It sends raw requests, because the convenient ones serve metadata from a
// cache, can auto-create a topic, and let one denied topic spoil a whole answer.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/retry"
)

// A Client is a franz-go client with a limit on its patience.
type Client struct {
	Kgo *kgo.Client
	// Timeout is how long each stage of a read keeps trying what does not answer.
	Timeout time.Duration
}

// Options returns the settings for a client that topicguard makes itself.
func Options(brokers []string, timeout time.Duration) []kgo.Opt {
	return []kgo.Opt{
		kgo.SeedBrokers(brokers...),
		kgo.ClientID("topicguard"),
		kgo.DisableClientMetrics(),
		// A key's partition is always chosen by the contract's partitioner, or by where the key already is.
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.RecordDeliveryTimeout(max(timeout, time.Second)),
		// Retries are made here, where the last error is kept to explain a timeout.
		kgo.RequestRetries(2),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.RequestTimeoutOverhead(min(max(timeout, 10*time.Second), 15*time.Minute)),
	}
}

// Await waits up to patience for the cluster to answer, and returns its metadata without topics.
func (c *Client) Await(ctx context.Context, patience time.Duration) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var last error
	for pause := retry.UpTo(time.Second); ; {
		resp, err := metadata(ctx, c.Kgo, []string{})
		switch {
		case err == nil && len(resp.Brokers) > 0:
			return resp, nil
		case err == nil:
			last = errors.New("no broker is ready")
		case !Transient(err):
			return nil, fmt.Errorf("the cluster refused the connection: %s", Explain(err))
		case last == nil || !timedOut(err):
			last = err
		}
		if !pause.Wait(ctx) {
			return nil, fmt.Errorf("the cluster could not be reached: %s", Explain(last))
		}
	}
}

// A Refusal is a broker's error, with the message that came with it.
type Refusal struct {
	Code    *kerr.Error
	Message string
}

func (r *Refusal) Error() string {
	if r.Message == "" {
		return fmt.Sprintf("%s (%s)", r.Code.Description, r.Code.Message)
	}
	return fmt.Sprintf("%s (%s)", r.Message, r.Code.Message)
}

func (r *Refusal) Unwrap() error { return r.Code }

func refusal(code int16, message *string) error {
	if code == 0 {
		return nil
	}
	return &Refusal{Code: kerr.TypedErrorForCode(code), Message: deref(message)}
}

func deref(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// Denied reports whether the credentials lack a permission.
func Denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) ||
		errors.Is(err, kerr.ClusterAuthorizationFailed)
}

// Transient reports whether asking again could help.
func Transient(err error) bool {
	var code *kerr.Error
	return (!errors.As(err, &code) || code.Retriable) && signInFailure(err) == ""
}

// signInFailure words an error that only other settings can mend, or returns "".
func signInFailure(err error) string {
	var (
		untrusted *tls.CertificateVerificationError
		alert     *net.OpError
	)
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return "the user name, password or client secret was not accepted"
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "the broker does not offer this sasl.mechanism"
	case errors.Is(err, kerr.IllegalSaslState):
		return "this port does not take SASL; check security.protocol"
	case errors.As(err, &untrusted):
		return "the broker's certificate is not trusted: " + untrusted.Err.Error()
	case errors.As(err, &alert) && alert.Op == "remote error":
		return fmt.Sprintf("the broker ended the TLS handshake (%v); it may want another client certificate", alert.Err)
	}
	return ""
}

func timedOut(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// Explain words an error as a cause. It leaves out what differs between two
// topics or two tries, because reports gather unknowns by their cause.
func Explain(err error) string {
	var (
		code    *kerr.Error
		network *net.OpError
		lookup  *net.DNSError
	)
	switch {
	case signInFailure(err) != "":
		return signInFailure(err)
	case errors.As(err, &code) && Denied(err):
		return "permission denied (" + code.Message + ")"
	case errors.As(err, &code):
		return "the broker answered " + code.Message
	case errors.As(err, &lookup):
		return fmt.Sprintf("the name %s does not resolve; if a broker advertises it, see --broker-map", lookup.Name)
	case errors.As(err, &network) && network.Addr != nil:
		return fmt.Sprintf("%s: %v", network.Addr, network.Err)
	case timedOut(err):
		return "no answer in time"
	}
	return err.Error()
}
