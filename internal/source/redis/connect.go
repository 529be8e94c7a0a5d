package redis

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"syscall"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/document"
)

// The client would write its own lines among the report's.
func init() { logging.Disable() }

func options(c source.Config) (*goredis.Options, error) {
	u, err := url.Parse(c.Location.URL)
	if err != nil {
		return nil, source.ErrBadURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Hostname() == "" {
		return nil, source.ErrBadURL
	}
	ca := query.Get("ca")
	query.Del("ca")
	u.Scheme, u.RawQuery = strings.Replace(u.Scheme, "valkey", "redis", 1), ""
	if len(query) > 0 || ca != "" && u.Scheme != "rediss" {
		return nil, mistake.Errorf("the one option of a Redis url is ca=PATH, with rediss://")
	}
	o, err := goredis.ParseURL(u.String())
	if err != nil {
		return nil, mistake.Errorf("a Redis url is redis://user:password@host:port/DB, where DB is a number")
	}
	if o.TLSConfig != nil {
		if o.TLSConfig.RootCAs, err = source.Authorities(ca); err != nil {
			return nil, err
		}
	}
	o.Protocol, o.DisableIdentity = 2, true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.DialTimeout, o.ReadTimeout, o.WriteTimeout = c.Timeout, c.Timeout, c.Timeout
	// A cursor means nothing to a server that has restarted, so a scan that went on there would skip keys.
	o.MaxRetries, o.DialerRetries = -1, 1
	return o, nil
}

// A server is one Redis or Valkey node.
type server struct {
	client *goredis.Client
}

func connect(ctx context.Context, c source.Config) (server, error) {
	o, err := options(c)
	if err != nil {
		return server{}, err
	}
	s := server{goredis.NewClient(o)}
	var hello map[string]string
	err = document.Reach(ctx, c.Timeout, func() (bool, error) {
		hello, err = s.hello(ctx)
		return isAnswer(err) && !goredis.IsLoadingError(err), err
	})
	if err != nil && !isAnswer(err) && !errors.Is(err, syscall.ECONNREFUSED) {
		err = fmt.Errorf("%s: %w; a port with TLS takes rediss://, and any other redis://", o.Addr, err)
	}
	if err == nil && hello["mode"] != "standalone" {
		err = mistake.Errorf("the server's mode is %q, and only a standalone server or its replica can be read: this one does not have all the keys", hello["mode"])
	}
	if err != nil {
		return server{}, errors.Join(err, s.Close())
	}
	return s, nil
}

func isAnswer(err error) bool {
	_, ok := errors.AsType[goredis.Error](err)
	return ok
}

// hello returns what the server says of itself. Every user may ask that.
func (s server) hello(ctx context.Context) (map[string]string, error) {
	reply, err := s.client.Do(ctx, "HELLO", 2).Slice()
	facts := map[string]string{}
	for i := 0; i+1 < len(reply); i += 2 {
		facts[fmt.Sprint(reply[i])] = fmt.Sprint(reply[i+1])
	}
	return facts, err
}

// CatchUp refuses a replica that has lost its primary. One that has its link cannot say how far behind it is.
func (s server) CatchUp(ctx context.Context) error {
	hello, err := s.hello(ctx)
	if err != nil || hello["role"] == "master" {
		return err
	}
	info, err := s.client.Info(ctx, "replication").Result()
	if err != nil {
		return fmt.Errorf("asking the replica about its primary: %w", err)
	}
	if !strings.Contains(info, "master_link_status:up") {
		return errors.New("the server is a replica that has lost its primary")
	}
	return nil
}

func (s server) Close() error { return s.client.Close() }
