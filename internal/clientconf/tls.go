package clientconf

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
)

var tlsVersions = map[string]uint16{"TLS": tls.VersionTLS12, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13}

func (s *settings) tls() (config *tls.Config, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if config.RootCAs, err = s.trust(); err != nil {
		return nil, err
	}
	identity, err := s.identity()
	if err != nil {
		return nil, err
	}
	if identity != nil {
		// Always offered: Go would hold back one whose issuer the broker does not name, and hide the cause.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return identity, nil }
	}
	// Java's ssl.protocol is the highest version to offer, and the broker picks.
	if protocol := s.get("ssl.protocol"); protocol != "" && tlsVersions[protocol] == 0 {
		return nil, errors.New("ssl.protocol must be TLSv1.2 or TLSv1.3")
	}
	if enabled := s.get("ssl.enabled.protocols"); enabled == "TLSv1.3" {
		config.MinVersion = tls.VersionTLS13
	}
	algorithm, stated := s.lookup("ssl.endpoint.identification.algorithm")
	switch algorithm = strings.ToLower(algorithm); {
	case strings.EqualFold(s.get("enable.ssl.certificate.verification"), "false"):
		config.InsecureSkipVerify = true
	case stated && (algorithm == "" || algorithm == "none"):
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config.RootCAs)
	case stated && algorithm != "https":
		return nil, errors.New("ssl.endpoint.identification.algorithm must be https, none or empty")
	}
	return config, nil
}

// verifyChain checks who signed the broker's certificate, and not whom it names.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{Err: err}
		}
		return nil
	}
}

// trust returns nil for the system's certificates.
func (s *settings) trust() (*x509.CertPool, error) {
	password, _ := s.get("ssl.truststore.password"), s.get("ssl.truststore.type") // the bytes say which type it is
	name, data, err := s.material([]string{"ssl.truststore.location", "ssl.ca.location"}, []string{"ssl.truststore.certificates", "ssl.ca.pem"})
	if data == nil {
		return nil, err
	}
	certs, err := readTrust(data, password)
	if err != nil || len(certs) == 0 {
		return nil, fmt.Errorf("%s holds no certificate that can be read; if it is a store, check ssl.truststore.password", name)
	}
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool, nil
}

// identity returns nil if the client has no certificate.
func (s *settings) identity() (*tls.Certificate, error) {
	password, keyPassword, _ := s.get("ssl.keystore.password"), s.get("ssl.key.password"), s.get("ssl.keystore.type")
	_, store, errStore := s.material([]string{"ssl.keystore.location"}, nil)
	_, chain, errChain := s.material([]string{"ssl.certificate.location"}, []string{"ssl.keystore.certificate.chain", "ssl.certificate.pem"})
	_, key, errKey := s.material([]string{"ssl.key.location"}, []string{"ssl.keystore.key", "ssl.key.pem"})
	switch err := errors.Join(errStore, errChain, errKey); {
	case err != nil, store == nil && chain == nil && key == nil:
		return nil, err
	case store != nil && (chain != nil || key != nil), store == nil && (chain == nil || key == nil):
		return nil, errors.New("a client certificate takes ssl.keystore.location, or else both a certificate and its key")
	case store != nil:
		return readIdentity(store, password, keyPassword)
	}
	return readPEMIdentity(chain, key)
}
