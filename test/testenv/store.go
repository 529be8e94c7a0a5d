package testenv

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// A Store is a private server that speaks no SQL.
type Store struct {
	Addr string
	// TLSAddr is the same server over TLS, if it has that. CA is the file of the certificate to trust there.
	TLSAddr, CA string

	dir  string
	proc *process
}

// Wants reports whether TEST_DATABASES names a server.
func Wants(name string) bool { return slices.Contains(Servers(), name) }

// startStore makes a server's folder, and runs the command that prepare gives until ready passes.
func startStore(prepare func(*Store) (*exec.Cmd, error), ready func(context.Context, *Store) error) (_ *Store, err error) {
	s := &Store{Addr: FreeAddr()}
	if s.dir, err = os.MkdirTemp("", "topicguard-store-"); err != nil {
		return nil, err
	}
	cmd, err := prepare(s)
	if err == nil {
		cmd.Dir = s.dir
		s.proc, err = start(cmd, s.path("server.log"))
	}
	if err == nil {
		err = s.proc.await(func(ctx context.Context) error { return ready(ctx, s) })
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the server and removes its data.
func (s *Store) Close() {
	if s.proc != nil {
		s.proc.stop(os.Kill)
	}
	_ = os.RemoveAll(s.dir) // a leftover temporary folder fails no test
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func listens(ctx context.Context, s *Store) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

// certify writes a certificate for 127.0.0.1 to CA, and returns a file that also has its key.
func (s *Store) certify() (withKey string, _ error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	self := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, self, self, private.Public(), private)
	if err != nil {
		return "", err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return "", err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	s.CA, withKey = s.path("ca.pem"), s.path("server.pem")
	if err := os.WriteFile(s.CA, text, 0o600); err != nil {
		return "", err
	}
	return withKey, os.WriteFile(withKey, append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600)
}

// StartValkey starts Valkey, which keeps nothing on disk. Each of extra is one more argument.
func StartValkey(extra ...string) (*Store, error) {
	return startStore(func(s *Store) (*exec.Cmd, error) {
		s.TLSAddr = FreeAddr()
		withKey, err := s.certify()
		args := []string{
			"--bind", "127.0.0.1", "--port", portOf(s.Addr), "--save", "",
			"--tls-port", portOf(s.TLSAddr), "--tls-cert-file", withKey, "--tls-key-file", withKey, "--tls-auth-clients", "no",
		}
		return exec.Command("valkey-server", append(args, extra...)...), err
	}, listens)
}

// StartMongoDB starts MongoDB. It checks the password and the roles of a user who signs in, if extra has --auth.
func StartMongoDB(extra ...string) (*Store, error) {
	return startStore(func(s *Store) (*exec.Cmd, error) {
		s.TLSAddr = s.Addr
		withKey, err := s.certify()
		args := []string{
			"--bind_ip", "127.0.0.1", "--port", portOf(s.Addr), "--nounixsocket", "--dbpath", s.dir, "--wiredTigerCacheSizeGB", "0.25",
			"--tlsMode", "allowTLS", "--tlsCertificateKeyFile", withKey, "--tlsCAFile", s.CA, "--tlsAllowConnectionsWithoutCertificates",
		}
		return exec.Command("mongod", append(args, extra...)...), err
	}, listens)
}
