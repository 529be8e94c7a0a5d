package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/topicguard/topicguard/internal/testenv"
)

// A credential is a self-signed certificate for 127.0.0.1, with its key.
type credential struct {
	cert            *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM string
}

func (w *world) credential(name string) (c credential) {
	var err error
	c.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.must(err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, c.key.Public(), c.key)
	w.must(err)
	c.cert, err = x509.ParseCertificate(der)
	key, keyErr := x509.MarshalPKCS8PrivateKey(c.key)
	w.must(errors.Join(err, keyErr))
	c.certPEM, c.keyPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	return c
}

func (w *world) signIn(addr string, settings ...string) result {
	r := w.run("apply --yes --timeout 20s -b " + addr + " --command-config " + w.write("client.properties", strings.Join(settings, "\n")))
	if strings.Contains(r.String(), "hunter2") {
		w.Errorf("a secret is shown: %s", r)
	}
	return r
}

func TestSigningInToTheEmbeddedBroker(t *testing.T) {
	server := newWorld(t, testenv.FreeAddr()).credential("broker")
	c := kfake.MustCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "al", "hunter2"),
		kfake.TLS(&tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{server.cert.Raw}, PrivateKey: server.key}}}))
	defer c.Close()
	w := newWorld(t, c.ListenAddrs()[0])
	w.contract(`topics: {t: {}}`)
	user := "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.username=al\nsasl.password=hunter2"
	inline := "ssl.truststore.type=PEM\nssl.truststore.certificates=" + strings.ReplaceAll(strings.TrimSpace(server.certPEM), "\n", " \\\n")
	w.signIn(w.addr, user, inline).exits(0)
	w.signIn(w.addr, user).exits(3).says("certificate is not trusted")

	// Leaving the name unchecked does not leave the signer unchecked.
	byName, anyName := strings.Replace(w.addr, "127.0.0.1", "localhost", 1), "ssl.endpoint.identification.algorithm="
	w.signIn(byName, user, inline).exits(3).says("certificate is not trusted")
	w.signIn(byName, user, inline, anyName).exits(0)
	w.signIn(byName, user, anyName).exits(3).says("certificate is not trusted")

	delete(w.env, "TOPICGUARD_BOOTSTRAP_SERVER")
	w.run("check --command-config " + w.write("whole.properties", strings.Join([]string{user, inline, "bootstrap.servers=" + w.addr}, "\n"))).exits(0)
}

func TestSigningInToApacheKafka(t *testing.T) {
	onReal(t, func(w *world) {
		server, client, stranger := w.credential("broker"), w.credential("client"), w.credential("stranger")
		mutual, scram := testenv.FreeAddr(), testenv.FreeAddr()
		k, err := testenv.StartKafka(w.real.Version,
			fmt.Sprintf("listeners={listeners},SSL://%s,SASL_SSL://%s", mutual, scram), fmt.Sprintf("advertised.listeners={advertised},SSL://%s,SASL_SSL://%s", mutual, scram),
			"listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL", "ssl.client.auth=required",
			"ssl.keystore.type=PEM", "ssl.keystore.location="+w.write("broker.pem", server.keyPEM+server.certPEM),
			"ssl.truststore.type=PEM", "ssl.truststore.location="+w.write("client.crt", client.certPEM), "sasl.enabled.mechanisms=SCRAM-SHA-512",
			"listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;")
		w.must(err)
		defer k.Close()
		users, err := newWorld(w, k.Addr).admin.AlterUserSCRAMs(w.Context(), nil, []kadm.UpsertSCRAM{{User: "al", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "hunter2"}})
		w.must(errors.Join(err, users.Error()))
		w.contract(`topics: {t: {}}`)

		ssl, ca := "security.protocol=SSL", "ssl.ca.location="+w.write("ca.crt", server.certPEM)
		w.signIn(mutual, ssl, ca, "ssl.certificate.location="+w.path("client.crt"), "ssl.key.location="+w.write("client.key", client.keyPEM)).exits(0)
		w.signIn(mutual, ssl, ca, "ssl.keystore.location="+w.write("stranger.pem", stranger.keyPEM+stranger.certPEM)).exits(3).says("client certificate")

		// The stores are keytool's own.
		seed, err := pkcs12.Modern.Encode(client.key, client.cert, nil, "hunter2")
		w.must(err)
		for _, kind := range []string{"JKS", "PKCS12"} {
			for _, args := range []string{
				"-importcert -noprompt -file " + w.path("ca.crt") + " -keystore " + w.path("trust."+kind) + " -storepass hunter2 -storetype " + kind,
				"-importkeystore -srckeystore " + w.write("seed.p12", string(seed)) + " -srcstorepass hunter2 -destkeystore " + w.path("key."+kind) + " -deststorepass hunter2 -deststoretype " + kind,
			} {
				if out, err := exec.Command("keytool", strings.Fields(args)...).CombinedOutput(); err != nil {
					w.Fatalf("%v: %s", err, out)
				}
			}
			stores := "ssl.truststore.location=" + w.path("trust."+kind) + "\nssl.truststore.password=hunter2\nssl.keystore.location=" + w.path("key."+kind)
			w.signIn(mutual, ssl, stores, "ssl.keystore.password=hunter2").exits(0)
			w.signIn(mutual, ssl, stores, "ssl.keystore.password=hunter22").exits(2).says("check ssl.keystore.password")
		}

		jaas := "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username=\"al\" password="
		w.signIn(scram, ca, jaas+`"hunter2";`).exits(0)
		w.signIn(scram, ca, jaas+`"hunter22";`).exits(3).says("refused the connection", "user name, password or client secret was not accepted")
	})
}
