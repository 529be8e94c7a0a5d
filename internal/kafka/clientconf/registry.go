package clientconf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

const (
	registryPrefix = "schema.registry."
	maxAnswer      = 32 << 20
)

// registry returns nil without a schema.registry.url. The settings are judged only when
// a schema is needed, so that one which is not supported stops no other command.
func (s *settings) registry() func() ([]sr.ClientOpt, error) {
	own := &settings{values: map[string]string{}, taken: map[string]bool{}, override: map[string]bool{}}
	for _, key := range slices.Sorted(maps.Keys(s.values)) { // so the prefixed name comes last, and beats all but -X
		if name := strings.TrimPrefix(key, registryPrefix); forRegistry(key) && (s.override[key] || !own.override[name]) {
			own.values[name], own.override[name] = s.values[key], s.override[key]
		}
	}
	if own.get("url") == "" {
		return nil
	}
	return func() ([]sr.ClientOpt, error) {
		if err := s.unresolved(forRegistry); err != nil {
			return nil, err
		}
		return own.registryOptions()
	}
}

func forRegistry(name string) bool {
	return strings.HasPrefix(name, registryPrefix) || strings.HasPrefix(name, "basic.auth.") || strings.HasPrefix(name, "bearer.auth.")
}

func (s *settings) registryOptions() ([]sr.ClientOpt, error) {
	var urls []string
	for text := range strings.SplitSeq(s.get("url"), ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		// An unescaped password would be taken for a host, which errors name.
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, errors.New("schema.registry.url takes http or https URLs; percent-encode any of @ / ? # % , in a password")
		}
		urls = append(urls, u.String())
	}
	secure, err := s.tls()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", registryPrefix+"ssl", err)
	}
	signIn, err := s.registrySignIn()
	if unused := s.unused(); err == nil && unused != nil {
		err = fmt.Errorf("not supported after %s: %s", registryPrefix, phrase.List(unused, 10))
	}
	return []sr.ClientOpt{sr.URLs(urls...), sr.PreReq(signIn), sr.HTTPClient(&http.Client{
		Transport: bounded{&http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure}},
		// A redirect could take the secret along in plaintext.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})}, err
}

func (s *settings) registrySignIn() (func(*http.Request) error, error) {
	if !slices.Contains([]string{"", "URL", "USER_INFO"}, strings.ToUpper(s.get("basic.auth.credentials.source"))) {
		return nil, errors.New("basic.auth.credentials.source is supported only as USER_INFO or URL")
	}
	user, password, basic := strings.Cut(s.get("basic.auth.user.info"), ":")
	if !basic && user != "" {
		return nil, errors.New("basic.auth.user.info takes user:password")
	}
	source, err := s.registryTokens()
	headers := map[string]string{"target-sr-cluster": s.get("bearer.auth.logical.cluster"), "Confluent-Identity-Pool-Id": s.get("bearer.auth.identity.pool.id")}
	return func(r *http.Request) error {
		if basic {
			r.SetBasicAuth(user, password)
		}
		for name, value := range headers {
			if value != "" {
				r.Header.Set(name, value)
			}
		}
		if source == nil {
			return nil
		}
		token, err := source.Token()
		if err != nil {
			return &url.Error{Err: err} // as a failure to reach it, whose cause can be shown
		}
		token.SetAuthHeader(r)
		return nil
	}, err
}

func (s *settings) registryTokens() (oauth2.TokenSource, error) {
	token := s.get("bearer.auth.token")
	config := clientcredentials.Config{
		TokenURL: s.get("bearer.auth.issuer.endpoint.url"), Scopes: strings.Fields(s.get("bearer.auth.scope")),
		ClientID: s.get("bearer.auth.client.id"), ClientSecret: s.get("bearer.auth.client.secret"),
	}
	switch kind := strings.ToUpper(s.get("bearer.auth.credentials.source")); {
	case kind == "" && token == "":
		return nil, nil
	case cmp.Or(kind, "STATIC_TOKEN") == "STATIC_TOKEN" && token != "":
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	case kind == "OAUTHBEARER" && config.TokenURL != "" && config.ClientID != "":
		return tokens(config, nil), nil
	}
	return nil, errors.New("bearer.auth.credentials.source is supported only as STATIC_TOKEN with bearer.auth.token, " +
		"or as OAUTHBEARER with bearer.auth.issuer.endpoint.url, .client.id and .client.secret")
}

// bounded keeps an endless answer from filling the memory.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := b.RoundTripper.RoundTrip(r)
	if err == nil {
		answer.Body = http.MaxBytesReader(nil, answer.Body, maxAnswer)
	}
	return answer, err
}
