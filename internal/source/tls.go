package source

import (
	"crypto/x509"
	"os"

	"github.com/topicguard/topicguard/internal/base/mistake"
)

// Authorities reads the file that a URL's option ca names. With no path it returns nil, which stands for the system's.
func Authorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, mistake.Errorf("the url's ca: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, mistake.Errorf("the url's ca: %s has no PEM certificate", path)
	}
	return pool, nil
}
