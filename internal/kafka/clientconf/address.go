package clientconf

import (
	"errors"
	"fmt"
	"strings"
)

// Address returns a bootstrap server without the protocol that consoles print in front of it.
func (c Config) Address(server string) (string, error) {
	if scheme, rest, ok := strings.Cut(server, "://"); ok {
		switch scheme = strings.ToUpper(scheme); scheme {
		case "PLAINTEXT": // no promise is broken by more security
			server = rest
		case "SSL", "SASL_PLAINTEXT", "SASL_SSL":
			if strings.HasSuffix(scheme, "SSL") && c.TLS == nil || strings.HasPrefix(scheme, "SASL") && c.SASL == nil {
				return "", fmt.Errorf("--bootstrap-server starts with %s://, and security.protocol is not %[1]s", scheme)
			}
			server = rest
		}
	}
	// The address is not repeated: a URL may hold a password.
	if server == "" || strings.ContainsAny(server, "/@ ") || strings.HasPrefix(server, ":") {
		return "", errors.New("--bootstrap-server takes HOST:PORT, with no scheme and no user")
	}
	return server, nil
}
