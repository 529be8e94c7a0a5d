package clientconf

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
	"golang.org/x/text/encoding/unicode"
)

const (
	pbeSHA1TripleDES = "1.2.840.113549.1.12.1.3"
	maxIterations    = 10_000_000
)

var errKeyCipher = errors.New("the client's key is damaged, or encrypted in a way that is not supported; `openssl pkcs8 -topk8 -v2 aes-256-cbc` writes one that is")

// decryptPKCS8 returns no key and no error for a wrong password.
func decryptPKCS8(der []byte, password string) (key any, err error) {
	defer func() {
		if recover() != nil { // CBC panics on an IV or a text of the wrong length
			key, err = nil, errKeyCipher
		}
	}()
	var sealed struct {
		Scheme pkix.AlgorithmIdentifier
		Data   []byte
	}
	if _, err := asn1.Unmarshal(der, &sealed); err != nil {
		return nil, errKeyCipher
	}
	if sealed.Scheme.Algorithm.String() == pbeSHA1TripleDES {
		return decryptTripleDES(sealed.Scheme.Parameters.FullBytes, sealed.Data, password)
	}
	if key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(password)); err != nil && !strings.Contains(err.Error(), "incorrect password") {
		return nil, errKeyCipher
	}
	return key, nil
}

// decryptTripleDES opens a key from `openssl pkcs8 -v1 PBE-SHA1-3DES`. Kafka's Java
// client is usually given one of those, since it fails on OpenSSL's default.
func decryptTripleDES(parameters, data []byte, password string) (any, error) {
	var p struct {
		Salt       []byte
		Iterations int
	}
	if _, err := asn1.Unmarshal(parameters, &p); err != nil || p.Iterations > maxIterations {
		return nil, errKeyCipher
	}
	secret, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(password + "\x00"))
	block, err := des.NewTripleDESCipher(derive(1, p.Salt, secret, p.Iterations, 24))
	if err != nil {
		return nil, err
	}
	cipher.NewCBCDecrypter(block, derive(2, p.Salt, secret, p.Iterations, des.BlockSize)).CryptBlocks(data, data)
	return parseKey(data), nil // which does not mind the padding
}

// derive is the function of RFC 7292, appendix B.2, with SHA-1. The purpose is 1 for a key and 2 for an IV.
func derive(purpose byte, salt, secret []byte, iterations, size int) (out []byte) {
	const width = sha1.BlockSize
	fill := func(b []byte) []byte { return bytes.Repeat(b, width)[:(len(b)+width-1)/width*width] }
	input := slices.Concat(fill(salt), fill(secret))
	for len(out) < size {
		sum := sha1.Sum(slices.Concat(fill([]byte{purpose}), input))
		for range iterations - 1 {
			sum = sha1.Sum(sum[:])
		}
		out = append(out, sum[:]...)
		for block := range slices.Chunk(input, width) {
			for i, carry := width-1, 1; i >= 0; i-- {
				carry += int(block[i]) + int(sum[i%len(sum)])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return out[:size]
}
