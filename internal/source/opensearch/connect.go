package opensearch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/opensearch-project/opensearch-go/v4/opensearchtransport"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
)

const (
	defaultPort    = "9200"
	defaultTimeout = 30 * time.Second
	// maxAnswer is far above a page that fits the buffer. It stops a server that is no search engine.
	maxAnswer = 1 << 30
)

// A server sends requests to the one address in the URL, and looks for no other node.
type server struct {
	transport *opensearchtransport.Client
	timeout   time.Duration
}

func connect(c source.Config) (server, error) {
	u, err := url.Parse(c.Location.URL)
	if err != nil {
		return server{}, source.ErrBadURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Hostname() == "" {
		return server{}, source.ErrBadURL
	}
	scheme := map[string]string{"": "https", "true": "https", "false": "http"}[query.Get("tls")]
	authorities, err := source.Authorities(query.Get("ca"))
	if err != nil {
		return server{}, err
	}
	query.Del("tls")
	query.Del("ca")
	if scheme == "" || len(query) > 0 || u.Path != "" && u.Path != "/" {
		return server{}, mistake.Errorf("the url takes the options tls=false and ca=PATH, and no path; name the index in table")
	}
	password, _ := u.User.Password()
	transport, err := opensearchtransport.New(opensearchtransport.Config{
		URLs:     []*url.URL{{Scheme: scheme, Host: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))}},
		Username: u.User.Username(), Password: password,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: authorities}},
		// A scroll moves on with each request, so to send one again would skip a page.
		DisableRetry:      true,
		NodeStatsInterval: -1,
		HealthCheck:       opensearchtransport.NoOpHealthCheck,
	})
	return server{transport, cmp.Or(c.Timeout, defaultTimeout)}, err
}

// A refusal is an answer other than 200.
type refusal struct {
	status int
	kind   string // the type of its root cause
}

// Error leaves the server's own reason out, since that can quote documents.
func (r refusal) Error() string {
	return fmt.Sprintf("the server answered %d (%s)", r.status, cmp.Or(r.kind, http.StatusText(r.status)))
}

// ask sends a body as JSON, decodes the answer, and returns its size.
func (s server) ask(ctx context.Context, method, path string, body, answer any) (size int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	text, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, method, path, bytes.NewReader(text))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.transport.Stream(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer)); err != nil {
		return 0, err
	}
	if response.StatusCode != http.StatusOK {
		return 0, refusal{response.StatusCode, rootCause(text)}
	}
	if json.Unmarshal(text, answer) != nil {
		return 0, refusal{response.StatusCode, "not with a search result"}
	}
	return len(text), nil
}

func rootCause(answer []byte) string {
	var failure struct {
		Error struct {
			Causes []struct{ Type string } `json:"root_cause"`
		}
	}
	if json.Unmarshal(answer, &failure) != nil || len(failure.Error.Causes) == 0 {
		return ""
	}
	return failure.Error.Causes[0].Type
}

func (s server) Close() error { return s.transport.Close() }
