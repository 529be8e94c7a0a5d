package clientconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// oauth signs in with client credentials.
func (s *settings) oauth(jaas map[string]string) (sasl.Mechanism, error) {
	const prefix = "sasl.oauthbearer."
	config := clientcredentials.Config{
		TokenURL:     s.get(prefix + "token.endpoint.url"),
		ClientID:     cmp.Or(s.get(prefix+"client.credentials.client.id", prefix+"client.id"), jaas["clientId"]),
		ClientSecret: cmp.Or(s.get(prefix+"client.credentials.client.secret", prefix+"client.secret"), jaas["clientSecret"]),
		Scopes:       strings.Fields(cmp.Or(s.get(prefix+"scope"), jaas["scope"])),
	}
	switch handler, method := s.get("sasl.login.callback.handler.class"), s.get(prefix+"method"); {
	case handler != "" && !strings.HasSuffix(handler, ".OAuthBearerLoginCallbackHandler"):
		return nil, errors.New("sasl.login.callback.handler.class is supported only as Kafka's own OAuthBearerLoginCallbackHandler")
	case method != "" && !strings.EqualFold(method, "oidc"):
		return nil, errors.New("sasl.oauthbearer.method is supported only as oidc")
	case !strings.HasPrefix(config.TokenURL, "http") || config.ClientID == "" || config.ClientSecret == "":
		return nil, errors.New("OAUTHBEARER needs an http or https sasl.oauthbearer.token.endpoint.url, a client id and a client secret")
	}
	extensions := map[string]string{}
	for name, value := range jaas {
		if name, ok := strings.CutPrefix(name, "extension_"); ok {
			extensions[name] = value
		}
	}
	for pair := range strings.SplitSeq(s.get(prefix+"extensions"), ",") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			extensions[name] = value
		}
	}
	tokens := config.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 10 * time.Second}))
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if err != nil {
			return oauth.Auth{}, tokenError(err)
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: extensions}, nil
	}), nil
}

// tokenError leaves out the endpoint's URL and its answer, either of which may hold a secret.
func tokenError(err error) error {
	var answer *oauth2.RetrieveError
	switch {
	case !errors.As(err, &answer):
		return errors.New("the OAuth token endpoint could not be reached, or gave no token")
	case answer.Response.StatusCode == http.StatusBadRequest || answer.Response.StatusCode == http.StatusUnauthorized:
		return kerr.SaslAuthenticationFailed
	}
	return fmt.Errorf("the OAuth token endpoint answered with status %d", answer.Response.StatusCode)
}
