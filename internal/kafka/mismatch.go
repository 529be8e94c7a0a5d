package kafka

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// mismatch words how a seed's port differs from security.protocol, or returns "".
// Kafka just hangs up on the wrong protocol, and so does a proxy in front of a
// broker that is starting. Only an answer in another protocol tells them apart.
func (d *Dialer) mismatch(ctx context.Context, failure error) SignInError {
	if _, ok := errors.AsType[*advertisedError](failure); ok {
		return ""
	}
	// franz-go marks a hang-up on the first request without SASL only by its words.
	hungUp, ok := errors.AsType[*kgo.ErrFirstReadEOF](failure)
	lacksSASL := ok && strings.Contains(hungUp.Error(), "SASL")
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for _, seed := range d.Seeds {
		addr := withPort(seed)
		d.mu.Lock()
		suspect := d.reached[addr] && !d.proven
		d.mu.Unlock()
		if !suspect {
			continue
		}
		switch offered, err := d.askMechanisms(ctx, addr, d.TLS); {
		case err == nil && offered != nil && lacksSASL:
			return SignInError(addr + " requires SASL (" + phrase.Either(offered, 5) + "), and security.protocol is not SASL_SSL or SASL_PLAINTEXT")
		case err == nil:
		case d.TLS != nil:
			// Only plaintext could settle it, and that is never tried. So the wait goes on, and says why.
			if hungUp, ok := errors.AsType[*handshakeError](err); ok && d.Waiting != nil {
				d.warned.Do(func() { d.Waiting("waiting: " + hungUp.Error()) })
			}
		default:
			// Whom the certificate names and who signed it do not matter here, only that there is one.
			_, err := d.askMechanisms(ctx, addr, &tls.Config{MinVersion: tls.VersionTLS12})
			if err == nil || signInFailure(err) != "" {
				return SignInError(addr + " speaks TLS, and security.protocol is not SSL or SASL_SSL")
			}
		}
	}
	return ""
}

// askMechanisms asks which SASL mechanisms a port requires, on a connection of its own.
// The request names no client, user or mechanism, and nothing follows it.
func (d *Dialer) askMechanisms(ctx context.Context, addr string, config *tls.Config) (offered []string, err error) {
	conn, err := d.dial(ctx, addr, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	const correlation = 1
	if _, err := conn.Write(new(kmsg.RequestFormatter).AppendRequest(nil, &kmsg.SASLHandshakeRequest{Version: 1}, correlation)); err != nil {
		return nil, err
	}
	var head struct{ Size, Correlation uint32 }
	if err := binary.Read(conn, binary.BigEndian, &head); err != nil {
		return nil, err
	}
	if head.Correlation != correlation || head.Size < 4 || head.Size > 1024 {
		return nil, errors.New("not an answer of Kafka's")
	}
	body, resp := make([]byte, head.Size-4), kmsg.SASLHandshakeResponse{Version: 1}
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, err
	}
	if err := resp.ReadFrom(body); err != nil || resp.ErrorCode != kerr.UnsupportedSaslMechanism.Code {
		return nil, err
	}
	for _, name := range resp.SupportedMechanisms {
		offered = append(offered, phrase.Printable(strings.TrimSpace(name)))
	}
	return offered, nil
}
