package clientconf

import (
	"os"
	"strings"
	"testing"
)

// The files in testdata are one throwaway key, as OpenSSL and keytool write it with the password hunter2.
func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var encryptedKeys = []string{"pkcs8-aes.key", "pkcs8-3des.key", "legacy-aes.key", "legacy-3des.key"}

func TestEncryptedKeys(t *testing.T) {
	forms := []string{"ssl.keystore.location=testdata/modern.p12\nssl.keystore.password=", "ssl.keystore.location=testdata/legacy.p12\nssl.keystore.password="}
	for _, name := range encryptedKeys {
		for _, key := range []string{
			"ssl.key.location=testdata/" + name,
			"ssl.keystore.key=" + strings.ReplaceAll(strings.TrimSpace(fixture(t, name)), "\n", "\\\n"),
			"ssl.key.pem=" + strings.ReplaceAll(fixture(t, name), "\n", `\n`),
		} {
			forms = append(forms, "ssl.certificate.location=testdata/client.crt\n"+key+"\nssl.key.password=")
		}
	}
	for _, form := range forms {
		if c, err := read(t, "security.protocol=SSL\n"+form+"hunter2"); err != nil || c.TLS.GetClientCertificate == nil {
			t.Errorf("%s: %v", form, err)
		}
		for _, wrong := range []string{"", "hunter22"} {
			if _, err := read(t, "security.protocol=SSL\n"+form+wrong); err == nil || !strings.Contains(err.Error(), "ssl.key.password") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s%s: %v", form, wrong, err)
			}
		}
	}
}

func TestKeysAndStoresThatCannotServe(t *testing.T) {
	const cert = "ssl.key.password=hunter2\nssl.certificate.location=testdata/client.crt\n"
	for text, want := range map[string]string{
		cert + "ssl.key.location=testdata/md5-des.unsupported":                         "openssl pkcs8 -topk8",
		cert + "ssl.key.location=testdata/client.crt":                                  "not a PRIVATE KEY",
		"ssl.key.password=hunter2\nssl.keystore.location=testdata/pkcs8-aes.key":       "none of its certificates",
		"ssl.truststore.location=testdata/trust.jks\nssl.truststore.password=hunter22": "check ssl.truststore.password",
		"ssl.ca.location=" + t.TempDir():                                               "holds no certificate",
	} {
		if _, err := read(t, "security.protocol=SSL\n"+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
