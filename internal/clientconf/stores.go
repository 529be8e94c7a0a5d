package clientconf

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// material returns the bytes of the first setting that is stated: a file's, or its own text.
func (s *settings) material(files, texts []string) (name string, data []byte, err error) {
	for _, name := range slices.Concat(files, texts) {
		switch value := s.get(name); {
		case value == "":
		case slices.Contains(texts, name):
			return name, []byte(value), nil
		default:
			if data, err = os.ReadFile(value); err != nil {
				return name, nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err)) // the value may be a key pasted in the wrong place
			}
			return name, data, nil
		}
	}
	return "", nil, nil
}

var (
	jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}
	pemBlock = regexp.MustCompile(`(-----BEGIN [A-Z ]+-----)([^-]+)(-----END [A-Z ]+-----)`)
)

// withLines puts back the line breaks that a properties file's continued lines take out of PEM.
func withLines(data []byte) (out []byte) {
	for _, m := range pemBlock.FindAllSubmatch(data, -1) {
		out = fmt.Appendf(out, "%s\n%s\n%s\n", m[1], strings.Join(strings.Fields(string(m[2])), ""), m[3])
	}
	return out
}

func isPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

func readTrust(data []byte, password string) ([]*x509.Certificate, error) {
	var der []byte
	switch {
	case isPEM(data):
		for block, rest := pem.Decode(withLines(data)); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				der = append(der, block.Bytes...)
			}
		}
	case bytes.HasPrefix(data, jksMagic):
		store := keystore.New()
		if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
			return nil, err
		}
		for _, alias := range store.Aliases() {
			if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
				der = append(der, entry.Certificate.Content...)
			}
		}
	default:
		return pkcs12.DecodeTrustStore(data, password)
	}
	return x509.ParseCertificates(der)
}

var errKeystore = errors.New("ssl.keystore.location holds no single key that can be read; check ssl.keystore.password and ssl.key.password")

func readIdentity(data []byte, password, keyPassword string) (*tls.Certificate, error) {
	switch {
	case isPEM(data):
		return readPEMIdentity(data, data)
	case bytes.HasPrefix(data, jksMagic):
		return readJKSIdentity(data, password, cmp.Or(keyPassword, password))
	}
	key, leaf, rest, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return nil, errKeystore
	}
	identity := &tls.Certificate{PrivateKey: key}
	for _, cert := range append([]*x509.Certificate{leaf}, rest...) {
		identity.Certificate = append(identity.Certificate, cert.Raw)
	}
	return identity, nil
}

func readJKSIdentity(data []byte, password, keyPassword string) (*tls.Certificate, error) {
	store := keystore.New()
	if store.Load(bytes.NewReader(data), []byte(password)) != nil {
		return nil, errKeystore
	}
	aliases := slices.DeleteFunc(store.Aliases(), func(alias string) bool { return !store.IsPrivateKeyEntry(alias) })
	if len(aliases) != 1 {
		return nil, errKeystore
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], []byte(keyPassword))
	identity := &tls.Certificate{}
	if err == nil {
		identity.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	}
	if err != nil {
		return nil, errKeystore
	}
	for _, cert := range entry.CertificateChain {
		identity.Certificate = append(identity.Certificate, cert.Content)
	}
	return identity, nil
}

func readPEMIdentity(chain, key []byte) (*tls.Certificate, error) {
	if bytes.Contains(key, []byte("ENCRYPTED")) {
		return nil, errors.New("an encrypted PEM key (ssl.key.password) is not supported; use a PKCS12 keystore")
	}
	identity, err := tls.X509KeyPair(withLines(chain), withLines(key))
	if err != nil {
		return nil, fmt.Errorf("the client certificate: %w", err)
	}
	return &identity, nil
}
