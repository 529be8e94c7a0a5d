package phrase

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestPasswordsAreRedacted(t *testing.T) {
	for text, want := range map[string]string{
		"no topic postgres://u:PW@h/db here":     "no topic postgres://u:***@h/db here",
		`"//u:P@W/"<#@h/t"`:                      `"//u:***@h/t"`,
		"redis://:PW@cache":                      "redis://:***@cache",
		"u:PW@tcp(h:3306)/db":                    "u:***@tcp(h:3306)/db",
		"jdbc:x://h/db?user=u&Password=PW&ssl=1": "jdbc:x://h/db?user=u&Password=***&ssl=1",
		"host=h password='P W' port=1":           "host=h password=*** port=1",
		`required password="P W";`:               `required password=***;`,
		"acme:bob@example.com":                   "",
		"http://h:80/ is down; ask a@b":          "",
		`{"site":"http://h","mail":"a@b"}`:       "",
		`{"site":"http://h:80","mail":"a@b"}`:    "",
		"cleanup.policy=compact":                 "",
	} {
		if want == "" {
			want = text
		}
		if got := Printable(text); got != want {
			t.Errorf("%s gives %s", text, got)
		}
		var encoded strings.Builder
		var decoded []string
		if err := json.NewEncoder(PrintableJSON(&encoded)).Encode([]string{text, "a@b"}); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(encoded.String()), &decoded); err != nil || decoded[0] != want || decoded[1] != "a@b" {
			t.Errorf("%s gives the JSON %s", text, encoded.String())
		}
	}
}

func TestKeysThatWereAskedForStayExactInJSON(t *testing.T) {
	var encoded strings.Builder
	err := json.NewEncoder(PrintableJSON(&encoded)).Encode(map[string]string{"key": "token=1", "message": "token=1"})
	if err != nil || encoded.String() != `{"key":"token=1","message":"token=***"}`+"\n" {
		t.Error(encoded.String(), err)
	}
}
