package clientconf

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// material returns the bytes of the setting that counts: a file's, or its own text. It is nil for none.
func (s *settings) material(files, texts []string) (name string, data []byte, err error) {
	name = s.find(slices.Concat(files, texts)...)
	switch value := s.get(name); {
	case value == "", name == "ssl.ca.location" && value == "probe": // librdkafka's word for the system's
	case slices.Contains(texts, name):
		data = []byte(value)
	case name == "ssl.ca.location" && isFolder(value):
		data = readFolder(value)
	default:
		if data, err = readFile(value); err != nil {
			return name, nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return name, data, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readFolder joins the PEM files of a folder such as /etc/ssl/certs, and passes over the rest.
func readFolder(path string) []byte {
	all := []byte{}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if data, err := readFile(file); err == nil && isPEM(data) {
			all = append(all, data...)
		}
	}
	return all
}

var jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}

// readTrust passes over a certificate that Go will not parse: a copy of Java's cacerts may have one.
func readTrust(data []byte, password string) (certs []*x509.Certificate) {
	var all [][]byte
	switch {
	case isPEM(data):
		all = certificates(data)
	case bytes.HasPrefix(data, jksMagic):
		// Without a password Java reads the certificates and skips the digest, which is checked last.
		store := keystore.New()
		if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil && password != "" {
			return nil
		}
		for _, alias := range store.Aliases() {
			if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
				all = append(all, entry.Certificate.Content)
			}
		}
	default:
		// One file may serve as both stores.
		if _, first, rest, err := pkcs12.DecodeChain(data, password); err == nil {
			return append(rest, first)
		}
		certs, _ = pkcs12.DecodeTrustStore(data, password)
	}
	for _, der := range all {
		if cert, err := x509.ParseCertificate(der); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs
}

var errKeystore = errors.New("ssl.keystore.location holds no single key that can be read; check ssl.keystore.password and ssl.key.password")

func readIdentity(data []byte, password, keyPassword string) (*tls.Certificate, error) {
	switch {
	case isPEM(data):
		return readPEMIdentity(data, data, cmp.Or(keyPassword, password))
	case bytes.HasPrefix(data, jksMagic):
		return readJKSIdentity(data, password, cmp.Or(keyPassword, password))
	}
	key, first, rest, err := pkcs12.DecodeChain(data, cmp.Or(password, keyPassword))
	if err != nil {
		return nil, errKeystore
	}
	chain := [][]byte{first.Raw}
	for _, cert := range rest {
		chain = append(chain, cert.Raw)
	}
	return pair(key, chain)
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
	if err != nil {
		return nil, errKeystore
	}
	var chain [][]byte
	for _, cert := range entry.CertificateChain {
		chain = append(chain, cert.Content)
	}
	return pair(parseKey(entry.PrivateKey), chain)
}

// pair puts the key's own certificate first, as TLS wants it and as a store need not have it.
func pair(key any, chain [][]byte) (*tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errors.New("the client's key is not an RSA, ECDSA or Ed25519 key")
	}
	for i, der := range chain {
		cert, err := x509.ParseCertificate(der)
		if err == nil && signer.Public().(interface{ Equal(crypto.PublicKey) bool }).Equal(cert.PublicKey) {
			return &tls.Certificate{PrivateKey: key, Certificate: slices.Concat(chain[i:i+1], chain[:i], chain[i+1:])}, nil
		}
	}
	return nil, errors.New("the client's key belongs to none of its certificates")
}
