package clientconf

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/oauth2/clientcredentials"
)

func issue(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != "app" || secret != "right" || r.FormValue("scope") != "kafka" {
		http.Error(w, "bad secret "+secret, http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"access_token":"T","token_type":"bearer"}`)
}

func TestOAuthInEverySpelling(t *testing.T) {
	endpoint := httptest.NewUnstartedServer(http.HandlerFunc(issue))
	endpoint.Config.ErrorLog = log.New(io.Discard, "", 0)
	endpoint.StartTLS()
	defer endpoint.Close()
	ca := filepath.ToSlash(filepath.Join(t.TempDir(), "ca.pem"))
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: endpoint.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	base := bearerSASL + "sasl.oauthbearer.token.endpoint.url=" + endpoint.URL + "\n"
	java := base + "sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler\nsasl.login.connect.timeout.ms=15000\n" +
		`sasl.jaas.config=M required clientId="app" clientSecret="right" scope="kafka" extension_pool="1" ssl.truststore.type=PEM ssl.truststore.location="` + ca + `";`
	librdkafka := base + "sasl.oauthbearer.method=OIDC\nsasl.oauthbearer.client.id=app\nsasl.oauthbearer.client.secret=right\nsasl.oauthbearer.scope=kafka\nsasl.oauthbearer.extensions=pool=1\n"
	strimzi := bearerSASL + "sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler\n" + fmt.Sprintf(
		`sasl.jaas.config=M required oauth.client.id=app oauth.client.secret=right oauth.scope=kafka oauth.read.timeout.seconds=9 oauth.username.claim=sub oauth.sasl.extension.pool=1 oauth.token.endpoint.uri=%q oauth.ssl.truststore.location=%q;`, endpoint.URL, ca)
	for _, text := range []string{java, librdkafka + "https.ca.location=" + ca, strimzi} {
		if got := greeting(t, text); !strings.Contains(got, "auth=Bearer T\x01pool=1") {
			t.Errorf("%q", got)
		}
	}
	if got := greeting(t, librdkafka); !strings.Contains(got, "token endpoint's certificate is not trusted") {
		t.Errorf("%q", got)
	}
	if got := greeting(t, java, "sasl.oauthbearer.client.secret=hunter2"); !strings.Contains(got, "did not accept") || strings.Contains(got, "hunter2") {
		t.Errorf("%q", got)
	}
}

func TestASecretStaysWithItsServerAndNoTokenIsKeptForever(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/token", issue)
	mux.Handle("/", http.RedirectHandler("/token", http.StatusPermanentRedirect))
	endpoint := httptest.NewServer(mux)
	defer endpoint.Close()
	config := clientcredentials.Config{TokenURL: endpoint.URL, ClientID: "app", ClientSecret: "right", Scopes: []string{"kafka"}}
	if token, err := tokens(config, nil).Token(); err != nil || token.Expiry.IsZero() {
		t.Errorf("%v, %v", token, err)
	}
	moved := httptest.NewServer(http.RedirectHandler(endpoint.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	config.TokenURL = moved.URL
	if _, err := tokens(config, nil).Token(); err == nil || !strings.Contains(err.Error(), "status 307") {
		t.Error(err)
	}
}
