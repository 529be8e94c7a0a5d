package clientconf

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
	// Only the cipher says where its IV ends, once the line breaks are gone.
	legacyHeader = regexp.MustCompile(`^Proc-Type:4,ENCRYPTEDDEK-Info:(DES[-A-Z3]*,[[:xdigit:]]{16}|[-A-Z0-9]+,[[:xdigit:]]{32})`)
)

func isPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

// parsePEM does without line breaks, which a properties file's continued lines take out.
func parsePEM(data []byte) (blocks []*pem.Block) {
	for _, m := range pemBlock.FindAllSubmatch(data, -1) {
		block, body := &pem.Block{Type: string(m[1])}, strings.Join(strings.Fields(strings.ReplaceAll(string(m[2]), `\n`, "")), "")
		if header := legacyHeader.FindStringSubmatch(body); header != nil {
			block.Headers, body = map[string]string{"DEK-Info": header[1]}, body[len(header[0]):]
		}
		var err error
		if block.Bytes, err = base64.StdEncoding.DecodeString(body); err == nil {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func certificates(data []byte) (all [][]byte) {
	for _, block := range parsePEM(data) {
		if block.Type == "CERTIFICATE" {
			all = append(all, block.Bytes)
		}
	}
	return all
}

func readPEMIdentity(chain, keyText []byte, password string) (*tls.Certificate, error) {
	blocks := parsePEM(keyText)
	i := slices.IndexFunc(blocks, func(block *pem.Block) bool { return strings.HasSuffix(block.Type, "PRIVATE KEY") })
	if i < 0 {
		return nil, errors.New("the client's key is not a PRIVATE KEY in PEM")
	}
	key, err := openKey(blocks[i], password)
	if err != nil {
		return nil, err
	}
	return pair(key, certificates(chain))
}

func openKey(block *pem.Block, password string) (key any, err error) {
	switch legacy := block.Headers != nil; {
	case !legacy && block.Type != "ENCRYPTED PRIVATE KEY":
		return parseKey(block.Bytes), nil
	case password == "":
		return nil, errors.New("the client's key is encrypted, and ssl.key.password is not set")
	case legacy:
		der, _ := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // weak, but it is what `openssl rsa -des3` wrote
		key = parseKey(der)
	default:
		if key, err = decryptPKCS8(block.Bytes, password); err != nil {
			return nil, err
		}
	}
	if key == nil {
		return nil, errors.New("ssl.key.password does not open the client's key")
	}
	return key, nil
}

// parseKey returns nil for what is not a key.
func parseKey(der []byte) any {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	return nil
}
