package clientconf

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, text string, overrides ...string) (Config, error) {
	file := filepath.Join(t.TempDir(), "client.properties")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(file, overrides)
}

// greeting is the first message that the client would send.
func greeting(t *testing.T, text string, overrides ...string) string {
	t.Helper()
	c, err := read(t, text, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	_, message, err := c.SASL.Authenticate(context.Background(), "")
	if err != nil {
		return err.Error()
	}
	return string(message)
}

const plainSASL = "security.protocol=sasl_plaintext\nsasl.mechanism=PLAIN\n"

func TestBothSpellingsGiveTheSameCredentials(t *testing.T) {
	java := plainSASL + "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\\n  username='al' \\\n  password=\"p;${x}=\\\\\"w\" ;\nacks=all\n"
	for name, text := range map[string]string{
		"java": java, "windows": "\ufeff" + strings.ReplaceAll(java, "\n", "\r\n"),
		"librdkafka": "# a comment\nsecurity.protocol = SASL_PLAINTEXT \nsasl.mechanisms=PLAIN\nsasl.username=al\nsasl.password=p;${x}=\"w\n",
	} {
		if got := greeting(t, text); got != "\x00al\x00p;${x}=\"w" {
			t.Errorf("%s: %q", name, got)
		}
	}
	if got := greeting(t, java, "sasl.password=other"); got != "\x00al\x00other" {
		t.Errorf("%q", got)
	}
}

func TestWhatIsNotSupportedIsRefusedByName(t *testing.T) {
	const user = "sasl.username=al\nsasl.password=hunter2\n"
	for text, name := range map[string]string{
		user:                                                     "sasl.password and sasl.username",
		"securty.protocol=SSL":                                   "securty.protocol",
		"consumer.security.protocol=SSL":                         "consumer.security.protocol",
		"security.protocol=TLS":                                  "security.protocol must be",
		"security.protocol=SASL_SSL\n" + user:                    "GSSAPI",
		plainSASL + user + "ssl.ca.location=x":                   "ssl.ca.location",
		plainSASL + "sasl.jaas.config=hunter2":                   "sasl.jaas.config",
		plainSASL:                                                "needs a user and a password",
		"security.protocol=SSL\nssl.crl.location=x":              "ssl.crl.location",
		"security.protocol=SSL\nssl.key.location=hunter2":        "ssl.key.location",
		"security.protocol=SSL\nssl.ca.pem=hunter2":              "ssl.ca.pem holds no certificate",
		"security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM": "AWS_MSK_IAM is not supported",
		"sasl.password=hunter2\\u00":                             "not a properties file",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestOAuthUsesClientCredentials(t *testing.T) {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id != "app" || secret != "right" || r.FormValue("scope") != "kafka" {
			http.Error(w, "bad secret "+secret, http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"T","token_type":"bearer"}`)
	}))
	defer endpoint.Close()
	base := "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=" + endpoint.URL + "\n"
	java := base + `sasl.jaas.config=OAuthBearerLoginModule required clientId="app" clientSecret="right" scope="kafka" extension_pool="1";`
	librdkafka := base + "sasl.oauthbearer.method=oidc\nsasl.oauthbearer.client.id=app\nsasl.oauthbearer.client.secret=right\nsasl.oauthbearer.scope=kafka\nsasl.oauthbearer.extensions=pool=1"
	for _, text := range []string{java, librdkafka} {
		if got := greeting(t, text); !strings.Contains(got, "auth=Bearer T\x01pool=1") {
			t.Errorf("%q", got)
		}
	}
	if got := greeting(t, java, "sasl.oauthbearer.client.secret=hunter2"); !strings.Contains(got, "SASL_AUTHENTICATION_FAILED") || strings.Contains(got, "hunter2") {
		t.Errorf("%q", got)
	}
}

func FuzzJAAS(f *testing.F) {
	f.Add("al", `p"w\;`)
	f.Fuzz(func(t *testing.T, user, password string) {
		if strings.ContainsAny(user+password, "\n") || strings.ToValidUTF8(user+" "+password, "") != user+" "+password {
			return
		}
		quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		got, err := parseJAAS(fmt.Sprintf(`M required username="%s" password="%s";`, quote(user), quote(password)))
		if err != nil || got["username"] != user || got["password"] != password {
			t.Errorf("%q, %v", got, err)
		}
	})
}
