package clientconf

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzJAAS(f *testing.F) {
	f.Add("al", `p"w\;`)
	f.Add(`M required a='b' c=d;`, `" username="eve`)
	f.Fuzz(func(t *testing.T, user, password string) {
		if got, err := parseJAAS(user); (got == nil) == (err == nil) {
			t.Errorf("%q, %v", got, err)
		}
		if strings.Contains(user+password, "\n") || !utf8.ValidString(user+" "+password) {
			return
		}
		quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		got, err := parseJAAS(fmt.Sprintf(`M required username="%s" password="%s";`, quote(user), quote(password)))
		if err != nil || got["username"] != user || got["password"] != password {
			t.Errorf("%q, %v", got, err)
		}
	})
}

func FuzzProperties(f *testing.F) {
	for _, seed := range []string{`a\tb\`, "${x}", "\xff\xfea\x00=\x00", "a=\\\r\n b", `\u00`, "=#!"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := parseProperties([]byte(text)); (got == nil) == (err == nil) {
			t.Errorf("%q, %v", got, err)
		}
		if strings.ContainsAny(text, "\r\n") || !utf8.ValidString(text) {
			return
		}
		got, err := parseProperties([]byte("sasl.password=" + text + "\nnext=1"))
		if err != nil || got["sasl.password"] != strings.TrimSpace(text) || got["next"] != "1" {
			t.Errorf("%q, %v", got, err)
		}
	})
}

func FuzzPEM(f *testing.F) {
	for _, name := range encryptedKeys {
		f.Add([]byte(fixture(f, name)), " ")
	}
	f.Add([]byte("-----BEGIN X-----Proc-Type: 4,ENCRYPTED-----END X-----"), "")
	f.Fuzz(func(t *testing.T, data []byte, gap string) {
		for _, block := range parsePEM(data) {
			if block.Headers == nil {
				continue // a PKCS#8 key names its own cost, which can be hours
			}
			if key, err := openKey(block, "hunter2"); (key == nil) == (err == nil) {
				t.Errorf("%v, %v", key, err)
			}
		}
		if strings.TrimSpace(gap) != "" {
			gap = ""
		}
		text := bytes.ReplaceAll(pem.EncodeToMemory(&pem.Block{Type: "X", Bytes: data}), []byte("\n"), []byte(gap))
		if got := parsePEM(text); len(got) != 1 || !bytes.Equal(got[0].Bytes, data) {
			t.Errorf("%v", got)
		}
	})
}

func FuzzPKCS8(f *testing.F) {
	der := parsePEM([]byte(fixture(f, "pkcs8-3des.key")))[0].Bytes
	f.Add(der)
	f.Add(der[:len(der)-1])
	f.Add(append([]byte{der[0], der[1], der[2] - 1}, der[3:]...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if key, _ := decryptPKCS8(data, "wrong"); key != nil {
			t.Error("a wrong password opened it")
		}
	})
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"b:1", "[::1]:1", "PLAINTEXT://b", "sasl_ssl://b:1", "x://u:p@b", "://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, server string) {
		got, err := Config{}.Address(server)
		if err == nil && (strings.ContainsAny(got, "/@") || got != server && strings.ToUpper(strings.TrimSuffix(server, got)) != "PLAINTEXT://") {
			t.Errorf("%q", got)
		}
	})
}
